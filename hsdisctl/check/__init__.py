"""Whether the code that runs for a method has a property, such as being vectorised."""
