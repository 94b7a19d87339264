"""Answers questions about the graph: impact, origin, the effect of a change, and what could not be traced."""
