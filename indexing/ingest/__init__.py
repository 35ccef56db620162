"""Reading sources into the archive, and the archive into the index."""
