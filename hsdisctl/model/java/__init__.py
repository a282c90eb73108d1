"""Java's own things: methods and their names, class files and sources."""
