"""Matches names against the catalog and the tables that projects and pipelines define."""

from collections.abc import Iterable, Mapping, Sequence

from hexdlt.catalog.names import DATABRICKS, Connection, Prefix, TableName
from hexdlt.catalog.tables import Table, merge_definitions, table_id


class Catalog:
    """Everything outside a project or pipeline that its analysis may ask about."""

    def __init__(
        self,
        tables: Iterable[Table] = (),
        prefixes: Sequence[Prefix] = (),
        connections: Mapping[str, Connection] | None = None,
        databricks_service: str | None = None,
    ) -> None:
        self._prefixes = prefixes
        self._connections = connections or {}
        self._databricks_service = databricks_service
        self._listed: dict[tuple[str, str], list[Table]] = {}
        self._services_by_database: dict[str, set[str]] = {}
        for table in tables:
            self._listed.setdefault(_key(table.name), []).append(table)
            if table.name.database and table.name.service:
                self._services_by_database.setdefault(table.name.database.lower(), set()).add(table.name.service)
        self._platforms: dict[str, set[str]] = {}
        for known in (*self._connections.values(), Connection(type=DATABRICKS, service=databricks_service)):
            if known.service and known.platform:
                self._platforms.setdefault(known.service.lower(), set()).add(known.platform)
        self._by_producer: dict[str, Sequence[Table]] = {}
        self._defined: dict[tuple[str, str], dict[str, dict[str, Table]]] = {}
        """Schema and table name, then table id, then producer."""

    def define(self, producer: str, tables: Sequence[Table]) -> None:
        """Replaces the tables that one project or pipeline defines."""
        for table in self._by_producer.pop(producer, ()):
            self._defined[_key(table.name)][table.id].pop(producer, None)
        if tables:
            self._by_producer[producer] = tables
        for table in tables:
            self._defined.setdefault(_key(table.name), {}).setdefault(table.id, {})[producer] = table

    def producers(self, table: Table) -> Iterable[str]:
        return self._defined.get(_key(table.name), {}).get(table.id, {})

    def connection(self, reported: Connection) -> Connection:
        """What Hex reports of a connection, overridden by the settings for its name, then for its id."""
        for key in (reported.name, reported.id):
            if key and (override := self._connections.get(key)):
                reported = Connection(*(new or old for new, old in zip(override, reported, strict=True)))
        return reported

    def find(self, name: TableName) -> list[Table]:
        """The tables that a name could mean. It resolves when there is exactly one."""
        name = self._with_service(name)
        prefixes = [prefix for prefix in self._prefixes if _fits(name.service, prefix.service)]
        schemas = {name.schema} if name.schema else {prefix.schema for prefix in prefixes if prefix.schema}
        matches = {
            table.id: table
            for schema in schemas
            for table in self._known(_key(name._replace(schema=schema)))
            if self._answers_to(table.name, name) and _under(table.name, prefixes, name)
        }
        return _best(sorted(matches.values(), key=lambda table: table.id), name)

    def place(self, name: TableName) -> Table:
        """The table that a definition of this name stands for: the catalog's, else a new one without columns."""
        name = self._with_service(name)
        if not name.service:
            holding = self._services_by_database.get((name.database or "").lower(), set())
            services = [service for service in holding if self._runs_on(service, name.platform)]
            name = name._replace(service=services[0] if len(services) == 1 else None)
        listed = [
            table
            for table in self._listed.get(_key(name), ())
            if _same(table.name.database, name.database)
            and (table.name.service is None or _same(table.name.service, name.service))
        ]
        if not listed:
            # With no service to go by, the platform keeps two databases' tables of one name apart.
            lowered = TableName((name.database or "").lower(), *_key(name), name.service or f"({name.platform})")
            return Table(table_id(lowered), name, complete=False)
        table = _best(listed, name)[0]
        placed = table.name._replace(service=table.name.service or name.service, platform=name.platform)
        return table._replace(id=table_id(placed), name=placed)

    def _with_service(self, name: TableName) -> TableName:
        if name.platform == DATABRICKS and not name.service and self._databricks_service:
            # A second workspace has its own service, which its connection then names.
            return name._replace(service=self._databricks_service)
        return name

    def _known(self, key: tuple[str, str]) -> list[Table]:
        defined = [
            merge_definitions([table for _, table in sorted(producers.items())])
            for producers in self._defined.get(key, {}).values()
            if producers
        ]
        replaced = {table.id for table in defined} | {table_id(t.name._replace(service=None)) for t in defined}
        return defined + [table for table in self._listed.get(key, ()) if table.id not in replaced]

    def _answers_to(self, table: TableName, name: TableName) -> bool:
        if name.database and not _same(table.database, name.database):
            return False
        if name.service and table.service:
            return _same(table.service, name.service)
        return _fits(table.platform, name.platform) and self._runs_on(table.service, name.platform)

    def _runs_on(self, service: str | None, platform: str | None) -> bool:
        known = self._platforms.get((service or "").lower())
        return not known or not platform or platform in known


def _key(name: TableName) -> tuple[str, str]:
    return (name.schema or "").lower(), name.table.lower()


def _same(left: str | None, right: str | None) -> bool:
    return (left or "").lower() == (right or "").lower()


def _fits(left: str | None, right: str | None) -> bool:
    """Whether two parts agree, where a missing one agrees with anything."""
    return not left or not right or _same(left, right)


def _under(table: TableName, prefixes: Sequence[Prefix], asked: TableName) -> bool:
    # A prefix starts with a service, so it cannot rule out a table that has none.
    if not prefixes or (table.service is None and asked.schema):
        return True
    return any(
        _fits(prefix.service, table.service)
        and _fits(prefix.database, table.database)
        and (_same(prefix.schema, table.schema) or (prefix.schema is None and asked.schema is not None))
        for prefix in prefixes
    )


def _best(matches: list[Table], name: TableName) -> list[Table]:
    """Breaks ties: the service that was asked for beats none, and exact case beats another spelling."""
    if name.service:
        matches = [table for table in matches if table.name.service] or matches
    if len(matches) < 2 or len({table_id(table.name).lower() for table in matches}) > 1:
        return matches
    exact = [
        table
        for table in matches
        if all(part is None or part == spelled for part, spelled in zip(name[:3], table.name[:3], strict=True))
    ]
    return exact or matches
