"""Query history: the tables that Hex projects were seen to read."""
