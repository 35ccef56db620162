"""Resuming a session in its own assistant, putting back its files if they were deleted."""
