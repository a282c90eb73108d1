"""Native libraries: their file formats, and how each operating system loads them."""
