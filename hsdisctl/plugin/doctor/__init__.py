"""Says whether hsdis works in a JDK, and names the cause when it does not."""
