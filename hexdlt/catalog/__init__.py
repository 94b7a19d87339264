"""The catalog of known tables and Hex components, and the rules that match a name to a table."""
