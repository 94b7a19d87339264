"""Gets tables' columns from Unity Catalog. Each schema is listed whole, and the listing is kept in the store."""

import json
from collections.abc import Callable

from hexdlt.catalog.tables import Table
from hexdlt.clients.databricks.databricks_api import DatabricksClient, Json
from hexdlt.clients.retrying import ApiError
from hexdlt.formats.yaml_loading import mapping, sequence
from hexdlt.model.names import DATABRICKS, TableName
from hexdlt.sources.listing import ReadError
from hexdlt.store.snapshots import Snapshots

_PREFIX = "unity/"


class UnityCatalog:
    def __init__(self, client: DatabricksClient, snapshots: Snapshots) -> None:
        self._client = client
        self._snapshots = snapshots
        self._failures: dict[str, ReadError] = {}

    def tables(self, catalog: str, schema: str) -> list[Table]:
        """Returns a schema's tables as last listed. Only a schema that has never been asked about costs a request."""
        if catalog == "hive_metastore":
            return []
        name = _PREFIX + json.dumps([catalog, schema])
        stored: list[Table] | None = self._snapshots.get(name, list[Table])
        return self._list(name, known_before=False) if stored is None else stored

    def refresh(self, in_use: Callable[[str], bool]) -> list[str]:
        """Lists again each stored schema whose name is `in_use`, drops the others, and returns the errors.

        A schema that cannot be listed keeps the tables that it had.
        """
        errors = []
        for name in self._snapshots.names(_PREFIX):
            if not in_use(json.loads(name.removeprefix(_PREFIX))[1]):
                self._snapshots.drop(name)
                continue
            try:
                self._list(name, known_before=bool(self._snapshots.get(name, list[Table])))
            except ReadError as error:
                errors.append(
                    f"Schema {'.'.join(json.loads(name.removeprefix(_PREFIX)))} is left as last listed. {error}"
                )
        return errors

    def _list(self, name: str, known_before: bool) -> list[Table]:
        if name in self._failures:
            raise self._failures[name]
        catalog, schema = json.loads(name.removeprefix(_PREFIX))
        try:
            listed = self._client.tables(catalog, schema)
        except ReadError as error:
            # A schema that is missing, or that the token has never been allowed to see, counts as empty.
            status = error.status if isinstance(error, ApiError) else None
            if status != 404 and (known_before or status not in (400, 403)):
                self._failures[name] = error
                raise
            listed = []
        tables = sorted((_table(catalog, schema, one) for one in listed if one.get("name")), key=lambda table: table.id)
        self._snapshots.put(name, tables, list[Table])
        return tables


def _table(catalog: str, schema: str, listed: Json) -> Table:
    columns = sorted(map(mapping, sequence(listed.get("columns"))), key=lambda column: column.get("position") or 0)
    name = TableName(catalog, schema, str(listed["name"]), platform=DATABRICKS)
    return Table.listed(
        name, ((str(column["name"]), column.get("type_text")) for column in columns if column.get("name"))
    )
