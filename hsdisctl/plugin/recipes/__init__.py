"""Makes the plugin: a recipe becomes a plan, the engine runs it, and the store keeps the result."""
