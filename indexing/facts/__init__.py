"""Facts: lasting statements about the user, with their extraction, storage and ranking."""
