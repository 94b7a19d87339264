"""A live Hex workspace."""
