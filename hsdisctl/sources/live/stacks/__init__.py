"""Walks a thread's stack, from its registers and a copy of its bytes. walker.py is the way in."""
