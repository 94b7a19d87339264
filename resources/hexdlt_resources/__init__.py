"""Dagster resources, a module each. They are thin: the clients and the store are in `hexdlt`."""
