"""Decides what of a program's arguments, environment, output and constants may be shown.

Any of them may be a secret, and no rule can tell which is. So these modules list what is known to
be the JVM's own, and withhold the rest. A user asks for it with `--constants`.
"""
