"""The way in: from sources to the archive, and from the archive to the index."""
