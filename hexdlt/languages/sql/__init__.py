"""The SQL front end. sqlglot parses; names are resolved here, in one pass over the tree."""
