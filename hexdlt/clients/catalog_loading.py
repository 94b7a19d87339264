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
    """Builds a catalog with the prefixes and connections of the settings.

    Args:
        settings: They give the prefixes, the connections and the name of the Databricks service.
        tables: The tables of the catalog file, as `listed_tables` gives them.
        **from_services: Further arguments for `Catalog`, which hold what services report, such as `history`.
    """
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
        masking_functions=settings.sensitive.masking_functions,
        **from_services,
    )


def listed_tables(settings: Settings) -> list[Table]:
    """Reads the tables of the catalog file, which is JSON or YAML. There are none if the settings name no file."""
    if settings.catalog.file is None:
        return []
    file = settings.path(settings.catalog.file)
    try:
        document = json.loads(read_text(file))
    except (SourceError, ValueError, RecursionError):
        # Either the file is YAML, or the YAML loader will say what is wrong with it.
        document = load_document(file)
    try:
        return parse_catalog(document)
    except SettingsError as error:
        raise SettingsError(f"{file}: {error}") from None
