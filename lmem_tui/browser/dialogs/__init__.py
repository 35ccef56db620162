"""Modal dialogs. Each returns a result to its caller."""
