"""Everything derived from the archive. Any of it can be deleted and built again."""
