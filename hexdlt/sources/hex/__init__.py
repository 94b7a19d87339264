"""The Hex front end: from an export to the lineage of its cells."""
