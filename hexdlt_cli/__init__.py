"""The `hexdlt` command."""
