"""Everything that talks to the endpoint that the user configured, and nothing else does."""
