"""Search by meaning: the embedding model, and the vectors of what was said."""
