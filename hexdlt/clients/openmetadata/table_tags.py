"""Takes the tags from a listing of OpenMetadata's tables, and tells when they are all that has changed in a table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hexdlt.exporters.openmetadata.curation import parts_of
from hexdlt.exporters.openmetadata.wanted import Json
from hexdlt.model.keys import short_hash
from hexdlt.model.names import TableName
from hexdlt.model.recipes import dotted
from hexdlt.queries.estate.tags import ColumnTag
from hexdlt.store.column_tags import OPENMETADATA


class Revision(NamedTuple):
    """A table as it was last listed."""

    updated_at: int | None
    version: float
    tags: str
    """A hash of all tags on the table and its columns."""
    changed_at: int | None
    """When it last changed in more than its tags. Such a change may have had the server rewrite its edges."""

    @classmethod
    def of(cls, table: Json, former: "Revision | None") -> "Revision":
        holders = (table, *(part.fields for part in parts_of(table)))
        labels = [(one["name"], tag["tagFQN"], tag.get("state")) for one in holders for tag in one.get("tags") or ()]
        now = cls(table.get("updatedAt"), table.get("version") or 0, short_hash(ascii(labels)), table.get("updatedAt"))
        if former is None:
            return now
        # Dropping a column adds 1 to the version, even if the column is back by now. Tagging one adds 0.1.
        is_retagged = now.tags != former.tags and round(now.version - former.version, 1) < 1
        return now._replace(changed_at=former.changed_at) if is_retagged or now.updated_at == former.updated_at else now


def column_tags(name: TableName, table: Json) -> Iterator[ColumnTag]:
    """Yields the confirmed tags on a table's columns, and on their fields at every depth."""
    pending = [(column["name"], "", column) for column in table.get("columns") or ()]
    for column, path, holder in pending:
        yield from (ColumnTag(OPENMETADATA, name, column, path, key) for key in _confirmed(holder.get("tags") or ()))
        pending += ((column, dotted(path, child["name"]), child) for child in holder.get("children") or ())


def _confirmed(labels: Sequence[Json]) -> list[str]:
    confirmed = [label for label in labels if label.get("state") == "Confirmed"]
    # A glossary term brings its own tags along, which read as confirmed even while the term is only suggested.
    has_term = any(label.get("source") == "Glossary" for label in confirmed)
    return [label["tagFQN"] for label in confirmed if has_term or label.get("labelType") != "Derived"]
