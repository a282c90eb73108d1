"""What the compiler decided, and what came of it: inlining, escapes and deoptimisations."""
