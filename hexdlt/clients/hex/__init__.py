"""Reads projects, data connections and query history for a live Hex workspace."""
