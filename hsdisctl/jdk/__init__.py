"""JDKs: what one is, where they live, and what differs between their versions."""
