"""Chooses what `diffing` compares: which files, which targets of a bundle, and which readers."""
