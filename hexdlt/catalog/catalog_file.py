"""Reads the catalog file: tables and their columns, as YAML or JSON."""

from hexdlt.catalog.tables import Table
from hexdlt.model.errors import SettingsError
from hexdlt.model.names import TableName, split_name


def parse_catalog(document: object) -> list[Table]:
    if not isinstance(document, dict) or "tables" not in document:
        raise SettingsError("expected a top-level `tables` key")
    if unknown := sorted(map(str, document.keys() - {"tables"})):
        raise SettingsError(f"unknown key {unknown[0]}; only `tables` belongs at the top")
    tables = document["tables"] or {}
    if not isinstance(tables, dict):
        raise SettingsError("`tables` must map each table's name to its columns")
    return [Table.listed(_name(str(key)), _columns(key, columns)) for key, columns in tables.items()]


def _name(dotted: str) -> TableName:
    match split_name(dotted):
        case [service, database, schema, table]:
            return TableName(database, schema, table, service)
        case [database, schema, table]:
            return TableName(database, schema, table)
        case [schema, table]:
            return TableName(None, schema, table)
    raise SettingsError(f"table {dotted} must be named database.schema.table, with or without a service in front")


def _columns(table: object, columns: object) -> list[tuple[str, str | None]]:
    if isinstance(columns, list) and all(isinstance(name, str) for name in columns):
        return [(name, None) for name in columns]
    if isinstance(columns, dict) and all(isinstance(type_, str | None) for type_ in columns.values()):
        if cut := next((name for name, type_ in columns.items() if _is_unclosed(type_ or "")), None):
            raise SettingsError(f"the type of {table}.{cut} ends at a comma; put it in quotes")
        return [(str(name), type_) for name, type_ in columns.items()]
    if columns is None:
        return []
    raise SettingsError(f"the columns of {table} must map each name to its type, as in {{order_id: INT}}")


def _is_unclosed(type_: str) -> bool:
    return type_.count("(") > type_.count(")") or type_.count("<") > type_.count(">")
