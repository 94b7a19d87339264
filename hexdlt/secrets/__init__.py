"""Recognises secrets in plain text. `languages.masking` builds on it for SQL and Python."""
