"""The SQL front end, which parses with sqlglot and then resolves names to columns in one pass over the tree."""
