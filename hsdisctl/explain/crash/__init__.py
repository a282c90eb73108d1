"""Words for a crash report's facts: its cause, and what in it misleads."""
