"""Profiles a JMH run: one profile for each benchmark, from its measured iterations."""
