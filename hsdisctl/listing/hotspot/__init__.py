"""Readers for the forms in which HotSpot prints code."""
