"""The search for the compilation that breaks a program, by running it with different flags."""
