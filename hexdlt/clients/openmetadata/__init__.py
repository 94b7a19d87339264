"""Talks to an OpenMetadata server, which is both a catalog of tables and the place where lineage is published."""
