"""The commands, a module per group. Each is imported only when it is called."""
