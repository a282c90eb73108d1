"""Reads a running HotSpot JVM from outside. Nothing is loaded into it or written to it."""
