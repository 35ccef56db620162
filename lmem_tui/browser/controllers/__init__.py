"""The behaviour behind the screens."""
