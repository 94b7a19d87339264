"""Known tables, and the rules that match a name to one."""
