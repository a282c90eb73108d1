"""A Linux core file, read by the same code as a running JVM. Nothing that it names is run."""
