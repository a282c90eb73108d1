"""Recordings from the files that a JVM wrote."""
