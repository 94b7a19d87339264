"""A model of pandas."""
