"""Nodes, columns, names and findings: the words that every other package uses. It imports none of them."""
