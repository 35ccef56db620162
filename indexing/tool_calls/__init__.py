"""Interpret one tool call and its result, the same way for every assistant. No storage."""
