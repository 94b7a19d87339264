"""Source text in, lineage graph out. Nothing here touches Dagster, the network or a database."""

__version__ = "0.3.0"
