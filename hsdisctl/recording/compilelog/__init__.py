"""Reads the file that -XX:+LogCompilation writes, even if it is cut off."""
