"""File readers that the source formats share."""
