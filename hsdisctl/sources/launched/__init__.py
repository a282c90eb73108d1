"""Launches the user's program so that its JVMs record what they compile."""
