"""Decodes files into text, and loads YAML within limits on its size and depth."""
