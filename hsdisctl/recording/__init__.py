"""What one JVM compiled, whether that comes from a run, a log or a live process."""
