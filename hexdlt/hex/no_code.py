"""Reads what a chart, metric, filter or other no-code cell takes from where, out of its settings."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from hexdlt.catalog.names import split_name
from hexdlt.hex.project import Formula, Read, Reference, Target
from hexdlt.text.yaml_loading import mapping, scalar, sequence

Config = dict[Any, Any]

_COUNT_OF_ROWS = "_HEX_COUNT_STAR_ARG_"
_FRAME_KEY = re.compile(r"(?i)d(ata)?f(rame)?(Variable)?(Name)?")
_CHART_COLUMN_KEY = re.compile(r"(?i)\w*dataFrameColumns?")
_DATUM = re.compile(r"""datum(?:\.(\w+)|\[(['"])(.*?)\2\])""")
_MAX_DEPTH = 30


def reads_of(cell_type: str, config: Config) -> tuple[Read, ...]:
    reader = _READERS.get(cell_type)
    return tuple(read for read in reader(config) if read.source) if reader else ()


def formulas_of(config: Config) -> tuple[Formula, ...]:
    holders = (config.get("tableDisplayConfig"), config.get("displayTableConfig"), config.get("spec"), config)
    columns = (
        mapping(one) for holder in holders for one in sequence(mapping(mapping(holder).get("calcs")).get("calcColumns"))
    )
    return tuple(
        Formula(name, scalar(one.get("expression")) or "") for one in columns if (name := scalar(one.get("name")))
    )


def filtered_columns(config: Config) -> tuple[str, ...]:
    """Those that a table's own filters test."""
    return _strings(mapping(config.get("tableDisplayConfig")).get("filters"), re.compile("column"))


def target_of(config: Config) -> Target:
    dynamic = config.get("dynamicTableName")
    table = dynamic if isinstance(dynamic, str) else scalar(config.get("tableName"))
    database, schema = (scalar(config.get(key)) for key in ("databaseName", "schemaName"))
    return Target(database, schema, table, bool(dynamic), config.get("overwrite") is not False)


def _reference(value: Any) -> Reference | None:
    if not isinstance(value, dict):
        return Reference(name) if (name := scalar(value)) else None
    path = value.get("pathToTable")
    parts = [str(part) for part in path if part] if isinstance(path, list) else split_name(scalar(path) or "")
    if parts:
        return Reference(None, scalar(value.get("connectionId") or value.get("dataConnectionId")), tuple(parts))
    is_variable = value.get("dataframeName") and not value.get("connectionId")
    return Reference(scalar(value["dataframeName"])) if is_variable else Reference(None)


def _entries(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Every key and its value, at any depth."""
    for key, inner in value.items() if isinstance(value, dict) else (("", item) for item in sequence(value)):
        yield str(key), inner
        if depth < _MAX_DEPTH:
            yield from _entries(inner, depth + 1)


def _strings(value: Any, key_pattern: re.Pattern[str]) -> tuple[str, ...]:
    found = (inner for key, inner in _entries(value) if key_pattern.fullmatch(key))
    names = (scalar(item) for inner in found for item in (inner if isinstance(inner, list) else [inner]))
    return tuple(dict.fromkeys(name for name in names if name and name != _COUNT_OF_ROWS))


def _metric(config: Config) -> Iterator[Read]:
    for part in ("value", "comparison")[: 1 if config.get("showComparison") is False else 2]:
        column = scalar(config.get(f"{part}Column"))
        shown = (column,) if column and column != _COUNT_OF_ROWS else ()
        yield Read(_reference(config.get(f"{part}VariableName")), shown, one_value=not column)


def _layered(spec: Any) -> Iterator[Read]:
    """A column belongs to the dataframe that is named nearest above it, else to the chart's first."""
    frames = (_reference(value) for key, value in _entries(spec) if _FRAME_KEY.fullmatch(key))
    pending = [(spec, next(filter(None, frames), None))]
    while pending:
        value, source = pending.pop()
        if isinstance(value, list):
            pending += ((item, source) for item in reversed(value))
        elif isinstance(value, dict):
            own = next(filter(None, (_reference(value[key]) for key in value if _FRAME_KEY.fullmatch(str(key)))), None)
            columns = {key: inner for key, inner in value.items() if _CHART_COLUMN_KEY.fullmatch(str(key))}
            if (shown := _strings(columns, _CHART_COLUMN_KEY)) or own:
                yield Read(own or source, shown)
            pending += (
                (inner, own or source) for key, inner in reversed(value.items()) if not _FRAME_KEY.fullmatch(str(key))
            )


def _vega(config: Config) -> Iterator[Read]:
    spec = config.get("vegaSpec")
    try:
        spec = mapping(json.loads(spec) if isinstance(spec, str) else spec)
    except (ValueError, RecursionError):
        spec = {}
    problem = None if spec else "The chart's specification cannot be read. Save it again in Hex."
    layers = sequence(spec.get("layer")) or [{}]
    outside = {key: value for key, value in spec.items() if key not in ("layer", "datasets")}
    for position, settings in enumerate(sequence(mapping(config.get("metadata")).get("byLayer"))):
        parts = [outside, *layers[position : position + 1]]
        steps = [mapping(part).get("transform") for part in parts]
        folded = _strings(steps, re.compile("fold"))
        made = {*_strings(steps, re.compile("as")), *(("key", "value") if folded else ())}
        made -= set(_strings(steps, re.compile("field")))
        computed = (
            match[1] or match[3] for text in _strings(parts, re.compile("calculate")) for match in _DATUM.finditer(text)
        )
        fields = (re.sub(r"\\(.)", r"\1", name) for name in (*_strings(parts, re.compile("field")), *computed, *folded))
        tested = (
            match[1] or match[3] for text in _strings(parts, re.compile("filter")) for match in _DATUM.finditer(text)
        )
        source = _reference(mapping(settings).get("selectedDataFrameVariableName"))
        shown, used = (tuple(name for name in names if name not in made) for names in (fields, tested))
        yield Read(source, shown, used, problem=problem)


def _explore(config: Config) -> Iterator[Read]:
    spec, base = mapping(config.get("spec")), _reference(config.get("dataframe"))
    details = mapping(spec.get("details"))
    fields = sequence(spec.get("fields"))
    if details.get("enabled") or not fields:
        fields = [*fields, *sequence(details.get("fields"))]
    joined = [one for table in sequence(spec.get("tables")) if (one := _reference(table)) and one.table]
    joined = [one._replace(connection_id=one.connection_id or (base and base.connection_id)) for one in joined]
    yield Read(base, everything=not fields, used=_strings(spec.get("filters"), re.compile("column")))
    yield from (Read(table) for table in joined)
    for field in map(mapping, fields):
        if (name := scalar(field.get("value"))) and name != _COUNT_OF_ROWS:
            steps = [str(step).lower() for step in sequence(field.get("queryPath"))]
            holders = [
                one for one in joined if steps and steps[-1] in (one.table[-1].lower(), ".".join(one.table).lower())
            ]
            aggregation = scalar(field.get("aggregation"))
            source = base if not steps else holders[0] if len(holders) == 1 else Reference(None)
            yield Read(source, (name,), known_as=aggregation and f"{name}_{aggregation}".lower())


def _pivot(config: Config) -> Iterator[Read]:
    source, layout = _reference(config.get("dataframeName")), mapping(config.get("pivotConfig"))
    rows, headings, values = (_strings(layout.get(part), re.compile("field")) for part in ("rows", "columns", "values"))
    yield Read(
        source, (*rows, *headings, *values), used=(*rows, *headings), spread=(*headings, *values) if headings else ()
    )


def _dropdown(config: Config) -> Iterator[Read]:
    for _, holder in [("", config.get("options")), *_entries(config.get("options"))]:
        names = (
            value for key, value in mapping(holder).items() if _FRAME_KEY.fullmatch(str(key)) or key == "variableName"
        )
        columns = {key: value for key, value in mapping(holder).items() if not isinstance(value, dict)}
        if source := next(filter(None, map(_reference, names)), None):
            used = _strings(columns, re.compile(r"(?i)\w*column(Name)?"))
            yield Read(source, used=used, fills_options=not used)


def _whole(key: str) -> Callable[[Config], Iterator[Read]]:
    def read(config: Config) -> Iterator[Read]:
        yield Read(
            _reference(config.get(key)), used=_strings(config.get("filters"), re.compile("column")), everything=True
        )

    return read


_READERS: dict[str, Callable[[Config], Iterator[Read]]] = {
    "CHART": _vega,
    "CHARTV2": lambda config: _layered(config.get("chartSpec")),
    "EXPLORE": _explore,
    "FILTER": _whole("dataframeName"),
    "INPUT": _dropdown,
    "MAP": lambda config: _layered(config.get("map")),
    "METRIC": _metric,
    "PIVOT": _pivot,
    "TABLE_DISPLAY": _whole("dataFrameVariableName"),
    "WRITEBACK": _whole("dataframeName"),
}
