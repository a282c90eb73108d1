"""Builds hsdis from recipes, installs it, and diagnoses why a JVM does not load it."""
