"""Whatever makes a Recording: a launched run, a running JVM, a log or a saved file."""
