"""The recent flow of topics, computed with no model, and the marks that a person sets."""
