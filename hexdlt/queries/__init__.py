"""What people ask of the graph: impact, origin, the effect of a change, and what is missing."""
