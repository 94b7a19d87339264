"""Everything that reads from a service, a folder or Git, or writes to a service."""
