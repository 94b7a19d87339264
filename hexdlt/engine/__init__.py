"""Analyses sources, repeats that until their results agree, and assembles the graph."""
