"""One module per command, each with a `command` function and its `EXAMPLES`."""
