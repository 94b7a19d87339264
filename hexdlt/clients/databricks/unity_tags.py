"""Reads the tags on Unity Catalog's columns.

No listing has them, and the API for tags takes a request for each column. One query of a SQL warehouse gives them all.
"""

from hexdlt.clients.databricks.databricks_api import DatabricksClient
from hexdlt.model.names import DATABRICKS, TableName
from hexdlt.queries.estate.tags import ColumnTag
from hexdlt.secrets.detection import mask_within
from hexdlt.settings import DatabricksSettings
from hexdlt.sources.listing import ReadError
from hexdlt.store.column_tags import UNITY_CATALOG, StoredTags
from hexdlt.store.snapshots import Snapshots

_COLUMNS = ("catalog_name", "schema_name", "table_name", "column_name", "tag_name", "tag_value")
_QUERY = f"SELECT {', '.join(_COLUMNS)} FROM system.information_schema.column_tags"


def read_tags(client: DatabricksClient, settings: DatabricksSettings) -> list[ColumnTag]:
    rows = client.query(_QUERY, len(_COLUMNS))
    return [
        ColumnTag(
            UNITY_CATALOG,
            TableName(catalog, schema, table, settings.service, DATABRICKS),
            column,
            "",
            key,
            mask_within(value),
        )
        for catalog, schema, table, column, key, value in rows
    ]


def refresh_tags(client: DatabricksClient, settings: DatabricksSettings, snapshots: Snapshots) -> None:
    """Stores the tags. If they cannot be read, it keeps the stored ones and records why."""
    stored = StoredTags(snapshots, UNITY_CATALOG)
    try:
        stored.put("", read_tags(client, settings))
    except ReadError as error:
        stored.record(str(error))
    else:
        stored.record(None)
