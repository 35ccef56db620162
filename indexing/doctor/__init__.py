"""Looking after the archive: forgetting, checking and following the sources."""
