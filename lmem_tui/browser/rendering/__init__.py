"""Layout and styling of messages as rows of text."""
