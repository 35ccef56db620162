"""Widgets. They take calls from above and post messages upward."""
