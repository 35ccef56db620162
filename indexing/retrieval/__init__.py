"""Search: parse a query, find and rank its matches, and return the messages verbatim."""
