"""Turns a manifest, with the catalog and the files beside it, into a `Project`."""

import csv
import io
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from hexdlt.languages.masking.python_secrets import mask_python
from hexdlt.languages.masking.sql_secrets import mask_sql
from hexdlt.model.digests import fingerprint, text_digest
from hexdlt.model.findings import Code, Finding
from hexdlt.model.keys import safe_key
from hexdlt.model.names import TableName, split_name
from hexdlt.sources.dbt.adapters import platform_of, rules_of
from hexdlt.sources.dbt.artifacts import CatalogTable, Config, DbtCatalog, Manifest, Resource
from hexdlt.sources.dbt.hooks import Hooks, only_written
from hexdlt.sources.dbt.lines import source_lines
from hexdlt.sources.dbt.project import Columns, Hook, Model, Project, Snapshot, reference

_MAKERS = ("model", "snapshot", "seed")
_IF_INCREMENTAL = re.compile(r"is_incremental\(\)\s*-?%\}(.*?)\{%-?\s*(?:endif|else)", re.DOTALL)
_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
# Such a model is YAML. As a query with the same lines, it is traced like any other.
_METRIC_VIEW = "CREATE TEMPORARY VIEW metrics WITH METRICS LANGUAGE YAML AS $${}$$; SELECT * FROM metrics"
_PYTHON_APPENDIX = "# This part is user provided model code"


class ProjectBuilder:
    """Builds the `Project` of one manifest.

    Args:
        manifest: The manifest.
        file: The manifest's label.
        folder: The label of the project's folder, from which the manifest names its files.
        read: Gives the text of a project's file by its label, or None if it cannot be read.
        service: The service that the settings give the project's tables.
    """

    def __init__(
        self, manifest: Manifest, file: str, folder: str, read: Callable[[str], str | None], service: str | None
    ) -> None:
        self._manifest = manifest
        self._file = file
        self._folder = folder
        self._read = read
        self._service = service
        self._name = manifest.project_name
        self._findings: list[Finding] = []
        enabled = {key: one for key, one in (manifest.nodes | manifest.sources).items() if one.config.enabled}
        self._resources = dict(sorted(enabled.items()))
        self._references = dict(_references(self._resources, self._name))

    def build(self, catalog: DbtCatalog | None) -> Project:
        """Returns the project, with its name as its key and its secrets masked."""
        made = {one: self._resources[one] for one in _upstream_first(self._resources) if _is_made(self._resources[one])}
        models = tuple(self._model(*pair) for pair in made.items())
        tables = {
            one: self._table_name(resource)
            for one, resource in self._resources.items()
            if (one in made or resource.resource_type in (*_MAKERS, "source")) and not _is_ephemeral(resource)
        }
        entries = sorted((catalog.nodes | catalog.sources).items()) if catalog else []
        columns = {one: _columns(entry) for one, entry in entries if one in tables and _is_about(entry, tables[one])}
        project = Project(
            key=safe_key(self._name),
            name=self._name,
            manifest=self._file,
            adapter=self._manifest.metadata.adapter_type,
            service=self._service,
            models=models,
            tables=tables,
            references=self._references,
            columns=columns,
            hooks=tuple(self._hooks(made)),
            findings=tuple(self._findings),
        )
        return masked(project)

    def file_of(self, resource: Resource) -> str:
        if not resource.original_file_path:
            return self._file
        is_own = resource.package_name in ("", self._name)
        package = "" if is_own else f"dbt_packages/{resource.package_name}"
        return posixpath.normpath(posixpath.join(self._folder, package, resource.original_file_path.replace("\\", "/")))

    def _table_name(self, resource: Resource) -> TableName:
        parts = (resource.database, resource.schema_name, resource.alias or resource.name)
        database, schema, table = (part.strip('"`[]') for part in parts)
        # Spark, MySQL and ClickHouse have two levels, and their adapters may repeat the schema as the database.
        if database == schema and len(split_name(resource.relation_name)) == 2:
            database = ""
        platform = platform_of(self._manifest.metadata.adapter_type)
        return TableName(database or None, schema or None, table, self._service, platform)

    def _model(self, key: str, resource: Resource) -> Model:
        file = self.file_of(resource)
        targets = set(map(self._references.get, only_written(resource)))
        depends_on = tuple(sorted({one for one in resource.depends_on.nodes if one in self._resources} - targets))
        model = Model(key, self._table_name(resource), file, resource.language, depends_on=depends_on)
        if resource.resource_type == "seed":
            rows = self._read(file) or ""
            loading = (f"the rows of {file} ({_digest(rows.splitlines())})",)
            return replace(model, language="csv", header=_header(rows, resource.config), loading=loading)
        text = self._code(resource)
        written = self._written(resource, file)
        is_yaml = bool(text) and resource.config.materialized == "metric_view"
        return replace(
            model,
            text=_METRIC_VIEW.format(text) if is_yaml else text,
            template="" if text else _unix(resource.raw_code),
            lines=source_lines(text, written) if text and written else (),
            is_ephemeral=_is_ephemeral(resource),
            snapshot=_snapshot(resource.config) if resource.resource_type == "snapshot" else None,
            loading=_loading(resource),
        )

    def _code(self, resource: Resource) -> str:
        if not (text := _unix(resource.compiled_code or "")).strip():
            return ""
        if resource.language == "python":
            return text.partition(_PYTHON_APPENDIX)[0].rstrip()
        pasted = [self._resources.get(cte.id) for cte in resource.extra_ctes]
        if pasted and all(one and one.compiled_code for one in pasted):
            text = _without_ctes(text, *(_unix(resource.extra_ctes[at].sql).strip() for at in (0, -1)))
        # A model that stamps its rows with the run's id would otherwise change with every run.
        run = self._manifest.metadata.invocation_id
        return text.replace(run, "invocation_id") if run else text

    def _written(self, resource: Resource, file: str) -> str | None:
        """Returns the text of a model's file, if that is what dbt compiled. A file that has changed gives a finding."""
        if resource.resource_type == "test" or not file.lower().endswith((".sql", ".py")):
            return None
        if (written := self._read(file)) is None or not resource.raw_code:
            return written
        now, then = ("".join(text.split()) for text in (written, resource.raw_code))
        # A snapshot's code is one block of its file.
        if now == then or (resource.resource_type == "snapshot" and then in now):
            return written
        message = "The file has changed since dbt wrote the manifest, which still has its old code. Run: dbt compile"
        self._findings.append(Finding(Code.UNREADABLE_FILE, message, file=file))
        return None

    def _hooks(self, made: Mapping[str, Resource]) -> Iterator[Hook]:
        def relation_of(call: str) -> str | None:
            return self._resources[self._references[call]].relation_name if call in self._references else None

        hooks = Hooks(self._manifest.macros, relation_of)
        for key, resource in self._resources.items():
            if resource.resource_type == "operation" and hooks.may_write(resource.raw_code):
                # Its compiled code names the run, so it is used only where the template does not do.
                sql = hooks.rendered(resource.raw_code, Resource(resource_type="", name=""))
                yield Hook(self.file_of(resource), None, sql or _unchanging(resource.compiled_code))
            elif key in made and not _is_ephemeral(resource):
                templates = (hook.sql for hook in (*resource.config.pre_hooks, *resource.config.post_hooks))
                for template in filter(hooks.may_write, templates):
                    yield Hook(self.file_of(resource), key, hooks.rendered(template, resource))


def masked(project: Project) -> Project:
    """Returns the project with the secrets in its code masked."""
    rules = rules_of(project.adapter)

    def mask(model: Model) -> Model:
        text, template = (
            mask_python([code])[0] if model.language == "python" else mask_sql(code, rules)
            for code in (model.text, model.template)
        )
        return replace(model, text=text, template=template)

    return replace(
        project,
        models=tuple(map(mask, project.models)),
        hooks=tuple(replace(hook, sql=hook.sql and mask_sql(hook.sql, rules)) for hook in project.hooks),
    )


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").lstrip("\ufeff")


def _unchanging(sql: str | None) -> str | None:
    """Empties the strings of a hook, where the run's id and time would be. A path stays."""
    return re.sub(r"'[^']*'", lambda text: text[0] if "/" in text[0] else "''", sql) if sql and sql.strip() else None


def _is_ephemeral(resource: Resource) -> bool:
    return resource.config.materialized == "ephemeral"


def _is_made(resource: Resource) -> bool:
    """Whether this project builds the resource. A model of another project is listed with no file and no code."""
    config = resource.config
    if resource.resource_type == "test":
        stores = config.store_failures_as in ("table", "view") or (
            config.store_failures and not config.store_failures_as
        )
        return stores and bool(resource.schema_name)
    has_source = resource.original_file_path or resource.raw_code or resource.compiled_code
    return resource.resource_type in _MAKERS and (bool(has_source) or resource.resource_type == "seed")


def _upstream_first(resources: Mapping[str, Resource]) -> list[str]:
    needs = {key: sorted(filter(resources.__contains__, one.depends_on.nodes)) for key, one in resources.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        # `dbt parse` writes such a manifest. The fixpoint copes with any order.
        return list(needs)


def _references(resources: Mapping[str, Resource], project: str) -> Iterator[tuple[str, str]]:
    # The project's own come last, since they hide a package's of the same name.
    for key, one in sorted(resources.items(), key=lambda pair: pair[1].package_name == project):
        if one.resource_type == "source":
            yield reference("source", one.source_name, one.name), key
        elif one.resource_type in _MAKERS:
            versions = [one.version, None] if one.version == one.latest_version else [one.version]
            for package in (None, one.package_name):
                yield from ((reference("ref", package, one.name, version), key) for version in versions)


def _without_ctes(text: str, first: str, last: str) -> str:
    """Cuts out the ephemeral models that dbt pasted in, from the CTE `first` to `last`, so that each is traced once."""
    start = text.find(first)
    end = text.find(last, start)
    if not (first and last) or start < 0 or end < 0:
        return text
    before, after = text[:start].rstrip(), text[end + len(last) :].lstrip()
    if after.startswith(","):
        return f"{before} {after[1:].lstrip(' ')}"
    return before[: -len("with")] + after if before.lower().endswith("with") else text


def _loading(resource: Resource) -> tuple[str, ...]:
    config = resource.config
    if config.materialized != "incremental" and resource.resource_type != "snapshot":
        return ()
    # dbt compiles these blocks only if the table exists.
    blocks = [word for block in _IF_INCREMENTAL.findall(resource.raw_code) for word in block.split()]
    settings = {
        "materialized": config.materialized,
        "unique_key": ", ".join(sorted(config.unique_key)).lower(),
        "strategy": config.strategy or config.incremental_strategy,
        "check_cols": ", ".join(sorted(config.check_cols)).lower(),
        "hard_deletes": config.hard_deletes,
        "is_incremental()": blocks and f"code ({_digest(blocks)})",
    }
    return tuple(f"{name}: {value}" for name, value in settings.items() if value)


def _digest(parts: list[str]) -> str:
    return fingerprint(text_digest("\n".join(parts)))[-8:]


def _snapshot(config: Config) -> Snapshot:
    defaults = (*_SNAPSHOT_COLUMNS, *(["dbt_is_deleted"] if config.hard_deletes == "new_record" else []))
    added = {name: config.snapshot_meta_column_names.get(name) or name for name in defaults}
    checks = ("*",) if config.check_cols == ["all"] else tuple(config.check_cols)
    checks = checks if config.strategy == "check" else ()
    return Snapshot(config.strategy, tuple(config.unique_key), config.updated_at, checks, added)


def _header(text: str, config: Config) -> Columns:
    try:
        names = next(csv.reader(io.StringIO(text), delimiter=config.delimiter[:1] or ","), [])
    except (csv.Error, ValueError):
        return ()
    types = {name.lower(): str(type_).upper() for name, type_ in config.column_types.items()}
    return tuple((name.strip(), types.get(name.strip().lower())) for name in names if name.strip())


def _is_about(entry: CatalogTable, name: TableName) -> bool:
    """Whether an entry of catalog.json has columns of this table. An older one may be about a table of another name."""
    theirs = (entry.metadata.database, entry.metadata.schema_name, entry.metadata.name)
    pairs = zip(theirs, name[:3], strict=True)
    return bool(entry.columns) and all(not (one and ours) or one.lower() == ours.lower() for one, ours in pairs)


def _columns(entry: CatalogTable) -> Columns:
    listed = sorted(entry.columns.values(), key=lambda column: column.index)
    names = {column.name for column in listed}
    # BigQuery lists each field of a struct too, as `column.field`.
    return tuple((one.name, one.type) for one in listed if one.name.rpartition(".")[0] not in names)
