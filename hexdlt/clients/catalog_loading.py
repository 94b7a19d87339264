"""Builds the catalog that the settings describe."""

import json
from typing import Any

from hexdlt.catalog.catalog_file import parse_catalog
from hexdlt.catalog.resolution import Catalog
from hexdlt.catalog.tables import Table
from hexdlt.files import read_text
from hexdlt.model.errors import SettingsError, SourceError
from hexdlt.model.names import Connection, Prefix, split_name
from hexdlt.settings import Settings, load_document


def build_catalog(settings: Settings, tables: list[Table], **from_services: Any) -> Catalog:
    connections = {
        key: Connection(None, None, connection.type, connection.service, connection.database, connection.schema_name)
        for key, connection in settings.hex.connections.items()
    }
    prefixes = [Prefix(*split_name(prefix)) for prefix in settings.catalog.prefixes]
    return Catalog(
        tables,
        prefixes=prefixes,
        connections=connections,
        databricks_service=settings.databricks.service,
        **from_services,
    )


def listed_tables(settings: Settings) -> list[Table]:
    if settings.catalog.file is None:
        return []
    file = settings.path(settings.catalog.file)
    try:
        document = json.loads(read_text(file))
    except (SourceError, ValueError, RecursionError):
        # Then it is YAML, or the YAML loader says what is wrong with it.
        document = load_document(file)
    try:
        return parse_catalog(document)
    except SettingsError as error:
        raise SettingsError(f"{file}: {error}") from None
