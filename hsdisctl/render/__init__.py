"""Results as styled lines, HTML and JSON. Nothing here prints."""
