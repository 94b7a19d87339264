"""Arranges a comparison for a reviewer: the verdict, the apps, then the causes. Markdown and text both show this."""
