"""Chat with an OpenAI-compatible endpoint, and extract facts with it."""
