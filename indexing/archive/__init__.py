"""The archive's files, which are the source of truth. Nothing here depends on the index."""
