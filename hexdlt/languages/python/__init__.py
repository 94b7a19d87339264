"""A static evaluator for Python. It follows source without importing or running any of it."""
