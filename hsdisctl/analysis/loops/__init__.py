"""A verdict on each loop in compiled code."""
