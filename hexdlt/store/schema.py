"""The store's tables. A change here needs a migration, and a new `VERSION`.

The column `side` holds the name of a source's kind, such as `hex`.
"""

from sqlalchemy import Column, Double, Integer, MetaData, String, Table, Text

VERSION = "0006"
# Every name has a prefix, since the database may be shared with Dagster's own tables.
VERSION_TABLE = "hexdlt_version"

metadata = MetaData()

entries = Table(
    "hexdlt_entries",
    metadata,
    Column("side", String(8), primary_key=True),
    Column("key", String(255), primary_key=True),
    Column("title", Text, nullable=False),
    Column("location", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("failure", Text),
    Column("details", Text, nullable=False, server_default=""),
)
"""What the last discovery listed, and why an entry failed if it did."""

documents = Table(
    "hexdlt_documents",
    metadata,
    Column("side", String(8), primary_key=True),
    Column("key", String(255), primary_key=True),
    Column("stage", String(32), primary_key=True),
    Column("basis", Text, nullable=False),
    Column("digest", String(64), nullable=False),
    Column("content", Text, nullable=False),
)
"""One JSON document for each entry and stage. `basis` identifies what it was made from."""

listing_findings = Table(
    "hexdlt_listing_findings",
    metadata,
    Column("side", String(8), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("content", Text, nullable=False),
)
"""Findings of the last discovery that belong to no entry."""

snapshots = Table(
    "hexdlt_snapshots",
    metadata,
    Column("name", String(1024), primary_key=True),
    Column("content", Text, nullable=False),
)
"""The last good answers from services, such as Hex's connections and Unity Catalog's schemas, and the ledgers."""

turns = Table(
    "hexdlt_turns",
    metadata,
    Column("name", String(1024), primary_key=True),
    Column("next_at", Double, nullable=False),
)
"""When each service may next be called, in seconds since 1970."""
