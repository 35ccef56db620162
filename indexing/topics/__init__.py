"""Recent topics, computed without a model, and the user's priority and done marks."""
