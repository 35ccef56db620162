"""The files that are the truth. Nothing here knows about the index."""
