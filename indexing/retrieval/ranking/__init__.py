"""Ranking of messages that match only part of a query."""
