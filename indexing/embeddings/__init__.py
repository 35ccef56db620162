"""The embedding model, and the storage and search of message vectors."""
