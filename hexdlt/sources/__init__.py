"""A folder for each kind of source, what they share, and their registry. Nothing else asks which kind it has."""
