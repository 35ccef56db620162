"""Sessions, turns and digests, derived from the index. See docs/sessions.md."""
