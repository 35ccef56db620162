"""The SQLite index and all SQL on it. It is derived from the archive and can be rebuilt."""
