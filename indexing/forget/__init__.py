"""Permanent removal of messages or text from everything that lmem wrote."""
