"""Pure functions from compiled code and the JIT's log to verdicts."""
