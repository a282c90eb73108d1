"""From any JDK to readable JIT assembly in one command, and when that fails, the exact reason."""

__version__ = "0.3.0"
