"""Sources of timeline items (by day, by session, search results), and counts per day."""
