"""Puts the plugin where a JDK finds it, proves that it works, and takes it out again."""
