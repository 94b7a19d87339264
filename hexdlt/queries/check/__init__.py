"""Finds what is broken now: the faults, what each takes down, and what could not be checked."""
