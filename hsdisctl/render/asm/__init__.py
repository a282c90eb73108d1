"""What `asm` shows: on a terminal, as JSON, and as a web page."""
