"""Hex projects as a source kind: parses an export, and traces the lineage of its cells."""
