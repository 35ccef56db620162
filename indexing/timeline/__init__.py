"""Messages in reading order, and counts per day."""
