"""Bytes to text, and text to values, within limits."""
