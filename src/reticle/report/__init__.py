"""Ways to show a result. Each only reads it."""
