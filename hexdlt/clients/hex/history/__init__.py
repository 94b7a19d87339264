"""Reads a warehouse's query history, live or from a file, to find the tables that Hex projects have read."""
