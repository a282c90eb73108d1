"""Starts other programs with the plugin loadable, changing no JDK."""
