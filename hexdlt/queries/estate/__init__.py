"""The questions about everything at once: where personal data ends up, what nobody needs, and search."""
