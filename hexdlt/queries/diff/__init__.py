"""Compares two versions of some sources: what changed, what that breaks, and what could not be checked."""
