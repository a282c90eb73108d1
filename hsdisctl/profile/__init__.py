"""Samples a running JVM, and says which methods, loops and instructions take its time."""
