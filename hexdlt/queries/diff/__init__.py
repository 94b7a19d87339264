"""Compares two versions of some source: what changed, what that breaks, and what could not be checked."""
