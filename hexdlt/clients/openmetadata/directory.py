"""Looks tables up in OpenMetadata. Each schema that a source names is listed once a sync, and matched locally."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from hexdlt.catalog.tables import Table
from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.clients.openmetadata.table_tags import Revision, column_tags
from hexdlt.clients.retrying import ApiError
from hexdlt.clients.view_snapshots import ViewSnapshots, shown
from hexdlt.exporters.openmetadata.column_types import type_only
from hexdlt.exporters.openmetadata.wanted import End, Json, Located
from hexdlt.languages.sql.dialects import BY_PLATFORM
from hexdlt.model.graph import Kind, Node
from hexdlt.model.names import DATABRICKS, Connection, TableName, split_name
from hexdlt.sources.listing import ReadError
from hexdlt.sources.views import schema as views
from hexdlt.store.column_tags import OPENMETADATA, StoredTags
from hexdlt.store.snapshots import Snapshots

SCHEMAS_IN_MEMORY = 64

PREFIX = "openmetadata/"
_REVISIONS = "revisions/"
_TABLE_FIELDS = "columns,schemaDefinition"
_SAME_PLATFORM = {"unitycatalog": "databricks", "azuresql": "sqlserver"}
_VIEWS = ("View", "SecureView")
_MATERIALIZED = ("MaterializedView", "Dynamic")
_METRIC_YAML = re.compile(r"(?:\s|#.*\n)*+(?:version|source|comment):\s")


class Schema(NamedTuple):
    fqn: str
    service: str
    database: str
    name: str
    platform: str | None

    def table(self, name: str) -> TableName:
        return TableName(self.database, self.name, name, self.service, self.platform)


Listing = dict[str, list[Located]]
"""Entities by a table's lower-case name, a topic's name, or a container's path."""


class Directory:
    def __init__(self, client: OpenMetadataClient, snapshots: Snapshots) -> None:
        self._client = client
        self._snapshots = snapshots
        self._views = ViewSnapshots(snapshots)
        self._tags = StoredTags(snapshots, OPENMETADATA)
        self._tag_refusal: str | None = None
        self._listing = lru_cache(SCHEMAS_IN_MEMORY)(partial(self._stored, kind=Listing))

    @cached_property
    def schemas(self) -> list[Schema]:
        schemas: list[Schema] = self._stored("schemas", list[Schema])
        return schemas

    @cached_property
    def _schemas_by_name(self) -> dict[str, list[Schema]]:
        by_name: dict[str, list[Schema]] = {}
        for schema in self.schemas:
            by_name.setdefault(schema.name.lower(), []).append(schema)
        return by_name

    def databases(self) -> set[tuple[str, str, str | None]]:
        return {(schema.service, schema.database, schema.platform) for schema in self.schemas}

    def tables(self, name: TableName) -> list[Table]:
        """Returns the tables with this schema and table name. If `name` has no database or service, any matches."""
        return [
            Table.listed(
                schema.table(spelled),
                ((column["name"], column.get("dataTypeDisplay") or column["dataType"]) for column in table.columns),
            )
            for schema, spelled, table in self._matches(name)
        ]

    def names_beside(self, name: TableName) -> list[str]:
        return [table for schema in self._schemas_for(name) for table in self._listing(f"tables/{schema.fqn}")]

    def locate(self, node: Node) -> Located | None:
        """Returns the server's table, topic or container for a node, or None unless exactly one matches."""
        if node.kind is Kind.TABLE:
            found = list(self._matches(node.table)) if node.table else []
            matches = [table for _, spelled, table in found if node.table and spelled == node.table.table]
            matches = matches if len(matches) == 1 and node.service else [table for _, _, table in found]
        else:
            matches = self._listing("topics" if node.kind is Kind.TOPIC else "containers").get(
                node.name.rstrip("/*"), []
            )
        return matches[0] if len(matches) == 1 else None

    def refresh(self, in_use: Callable[[str], bool]) -> list[str]:
        """Refreshes the stored listings, and drops those of schemas that are not `in_use`.

        The first error is returned, and the listings that were not refreshed by then stay as they were.
        """
        try:
            for name in sorted(self._snapshots.names(PREFIX), key=lambda name: name != f"{PREFIX}schemas"):
                what = name.removeprefix(PREFIX)
                if what.startswith("tables/") and not in_use(split_name(what)[-1].lower()):
                    self._views.drop(name)
                    self._tags.drop(name)
                    self._snapshots.drop(_REVISIONS + name)
                    self._snapshots.drop(name)
                    continue
                self._snapshots.put(name, self._fetcher(what)(), list[Schema] if what == "schemas" else Listing)
        except ReadError as error:
            self._tags.record(str(error))
            return [f"OpenMetadata's tables are left as last listed. {error}"]
        self._tags.record(self._tag_refusal)
        return []

    def _matches(self, name: TableName) -> Iterable[tuple[Schema, str, Located]]:
        for schema in self._schemas_for(name):
            for table in self._listing(f"tables/{schema.fqn}").get(name.table.lower(), ()):
                yield schema, table.end.fqn[len(schema.fqn) + 1 :].strip('"'), table

    def _schemas_for(self, name: TableName) -> Iterator[Schema]:
        for schema in self._schemas_by_name.get((name.schema or "").lower(), ()):
            platform = None if name.service else name.platform
            pairs = ((name.service, schema.service), (name.database, schema.database), (platform, schema.platform))
            if all(not ours or not theirs or ours.lower() == theirs.lower() for ours, theirs in pairs):
                yield schema

    def _stored(self, what: str, kind: Any) -> Any:
        if (value := self._snapshots.get(PREFIX + what, kind)) is None:
            self._snapshots.put(PREFIX + what, value := self._fetcher(what)(), kind)
        return value

    def _fetcher(self, what: str) -> Callable[[], object]:
        if what.startswith("tables/"):
            return partial(self._fetch_tables, what.removeprefix("tables/"))
        return {
            "schemas": self._fetch_schemas,
            "topics": lambda: self._fetch("topic", lambda topic: topic["name"]),
            "containers": lambda: self._fetch("container", lambda one: (one.get("fullPath") or "").rstrip("/")),
        }[what]

    def _fetch(self, kind: str, name_of: Callable[[Json], str]) -> Listing:
        return _listing(kind, name_of, self._client.listed(f"/{kind}s"))

    def _fetch_tables(self, fqn: str) -> Listing:
        """Lists a schema's tables, and stores the views among them and the tags on their columns."""
        tables, has_tags = self._tables_of(fqn)
        listing = f"{PREFIX}tables/{fqn}"
        if schema := next((schema for schema in self.schemas if schema.fqn == fqn), None):
            found = tuple(_views_among(tables, schema.platform))
            self._views.put(listing, views.Schema(schema.database, schema.name, schema.service, schema.platform, found))
            if has_tags:
                self._tags.put(listing, (tag for one in tables for tag in column_tags(schema.table(one["name"]), one)))
        else:
            self._views.drop(listing)
            self._tags.drop(listing)
        former = self._snapshots.get(_REVISIONS + listing, dict[str, Revision]) or {}
        revisions = {one["id"]: Revision.of(one, former.get(one["id"])) for one in tables}
        self._snapshots.put(_REVISIONS + listing, revisions, dict[str, Revision])
        dated = (one | {"updatedAt": revisions[one["id"]].changed_at} for one in tables)
        return _listing("table", lambda table: table["name"].lower(), dated)

    def _tables_of(self, fqn: str) -> tuple[list[Json], bool]:
        """Returns a schema's tables, and whether they have their tags. A token may be refused only the tags."""
        listed = partial(self._client.listed, "/tables", databaseSchema=fqn)
        try:
            return list(listed(fields=f"{_TABLE_FIELDS},tags")), True
        except ApiError as error:
            if error.status != 403:
                raise
            self._tag_refusal = str(error)
            self._tags.record(self._tag_refusal)
        return list(listed(fields=_TABLE_FIELDS)), False

    def _fetch_schemas(self) -> list[Schema]:
        return sorted(
            Schema(
                one["fullyQualifiedName"], one["service"]["name"], one["database"]["name"], one["name"], _platform(one)
            )
            for one in self._client.listed("/databaseSchemas")
        )


def _listing(kind: str, name_of: Callable[[Json], str], entities: Iterable[Json]) -> Listing:
    listing: Listing = {}
    for one in entities:
        columns = (
            type_only(c) | {key: c[key] for key in ("name", "fullyQualifiedName")} for c in one.get("columns") or ()
        )
        listing.setdefault(name_of(one), []).append(
            Located(End(kind, one["fullyQualifiedName"], one["id"]), tuple(columns), one.get("updatedAt"))
        )
    return listing


def _views_among(tables: Iterable[Json], platform: str | None) -> Iterator[views.View]:
    for table in tables:
        kind, definition = table.get("tableType"), shown(table.get("schemaDefinition"))
        # A materialized view without a definition is more likely a pipeline's table than a view that is withheld.
        if kind in _VIEWS or (kind in _MATERIALIZED and definition):
            is_metric = platform == DATABRICKS and _METRIC_YAML.match(definition) is not None
            yield views.View(table["name"], definition, tuple(c["name"] for c in table.get("columns") or ()), is_metric)


def _platform(schema: Json) -> str | None:
    kind = (schema.get("serviceType") or "").lower()
    platform = Connection(type=_SAME_PLATFORM.get(kind, kind)).platform
    # For any other type of service, such as Glue or Hive, it is not known which connections reach it.
    return platform if platform in BY_PLATFORM else None
