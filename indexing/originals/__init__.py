"""Exact, compressed copies of the files that sources were read from."""
