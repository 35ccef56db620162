"""Lasting statements about the user. Unlike the archive that they point at, they can fade."""
