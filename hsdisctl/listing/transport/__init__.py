"""Undoes what happened to a log on its way from the JVM to its reader."""
