"""Runs a program, and reads the code that the JIT made for some of its methods."""
