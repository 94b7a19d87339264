"""A reader for each type of no-code cell, such as a chart or a filter, that finds the inputs and columns it takes."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from hexdlt.formats.yaml_loading import mapping, scalar, sequence
from hexdlt.languages.sql.formulas import parameters_in_formula
from hexdlt.model.names import split_name
from hexdlt.model.recipes import Effect
from hexdlt.relational.operators import join_kind
from hexdlt.sources.hex.project import Formula, ModelPath, Read, Reference, Target
from hexdlt.sources.hex.settings_as_sql import aggregate_in, aggregate_named, bucket_in, filter_sql

Config = dict[Any, Any]

_COUNT_OF_ROWS = "_HEX_COUNT_STAR_ARG_"
_FRAME_KEY = re.compile("dataFrame(Name)?")
_CHART_COLUMN_KEY = re.compile(r"(?i)\w*dataFrame(Lat|Lng)?Columns?")
_FILTER_KEY = re.compile("column|lumpOrderBy")
_FIELD_KEY = re.compile("field")
_FOLD_KEY = re.compile("fold")
_DATUM = re.compile(r"""datum(?:\.(\w+)|\[(['"])(.*?)\2\])""")
_AGGREGATE_KEY = re.compile("aggregat(e|ion)|op|exploreOnlyWideInputAggregations")
_VEGA_USE_KEY = re.compile("filter|sort")
_MAX_DEPTH = 30


def reads_of(cell_type: str, config: Config) -> tuple[Read, ...]:
    reader = _READERS.get(cell_type)
    return tuple(read for read in reader(config) if read.source or read.problem) if reader else ()


def output_of(cell_type: str, config: Config) -> tuple[Read, ...]:
    """Returns the reads that make up a chart's result variable, or none if it holds just what the chart shows.

    The variable of a legacy chart holds the records that the viewer selects.
    """
    if cell_type == "EXPLORE":
        reads = tuple(read for read in _explore(config, as_output=True) if read.source)
        return reads if config.get("resultIncludeDetailColumns") or any(read.renamed for read in reads) else ()
    reads = reads_of(cell_type, config) if cell_type in ("CHART", "CHARTV2") else ()
    if cell_type == "CHART" or len({read.source for read in reads}) > 1:
        problem = "The chart does not say which of its data it yields. Use a filter cell."
        return tuple(Read(read.source, problem=problem) for read in reads)
    named = (Read(read.source, used=(*read.shown, *read.used), everything=True) for read in reads)
    return (*named, *(read for read in reads if read.effect is Effect.FILTER))


def with_app_filters(reads: tuple[Read, ...], filters: Sequence[Any], cell_id: str, in_app: bool) -> tuple[Read, ...]:
    """Adds to a cell's reads the columns that the app's shared filters test.

    A filter applies to every cell that reads its dataframe, or to the cells that it is linked to.
    """
    sources, tested = [read.source for read in reads], []
    for one in map(mapping, filters if reads else ()):
        manual = [
            link for link in map(mapping, sequence(one.get("manualLinks"))) if link.get("staticCellId") == cell_id
        ]
        automatic = [
            link for link in map(mapping, sequence(one.get("autoLinks"))) if in_app or link.get("includeNonAppCells")
        ]
        tested += [
            _app_filter(source, _strings(link, _CHART_COLUMN_KEY))
            for link in manual or automatic
            if not link.get("isExclude") and (source := _linked_source(link, sources, bool(manual)))
        ]
    return (*reads, *tested)


def _linked_source(link: Config, sources: Sequence[Reference | None], is_manual: bool) -> Reference | None:
    """Returns what an app filter's link tests, if it applies to a cell that reads `sources`."""
    first, named = sources[0], _reference(link.get("dataFrame"))
    if first is None or first.model is None:
        return named if named in sources and not link.get("queryPath") else None
    path, holders = sequence(link.get("queryPath")), (link, mapping(link.get("dataFrame")))
    names = {scalar(one.get(key)) for one in holders for key in ("semanticDatasetName", "semanticViewName")}
    projects = (scalar(link.get("semanticProjectId")), first.model.project_id)
    is_same = first.model.name in names and (None in projects or projects[0] == projects[1])
    return first.following(path) if is_same or (is_manual and (path or names == {None})) else None


def _app_filter(source: Reference, columns: tuple[str, ...]) -> Read:
    return Read(source, used=columns, effect=Effect.FILTER, text=f"{', '.join(columns)} as chosen in the app's filter")


def marks_of(cell_type: str, config: Config) -> tuple[str, ...]:
    spec = mapping(config.get("spec"))
    if cell_type == "EXPLORE" and spec.get("visualizationType") not in (None, "chart"):
        return _names(spec["visualizationType"])
    if cell_type == "CHART":
        drawn = [value for key, value in _entries(_vega_spec(config)) if key == "mark"]
    else:
        chart = config.get("chartSpec") or spec.get("chartConfig")
        drawn = [one for key, value in _entries(chart) if key == "series" for one in sequence(value)]
    return _names(*(mapping(one).get("type", one) for one in drawn))


def formulas_of(config: Config) -> tuple[Formula, ...]:
    table = mapping(config.get("tableDisplayConfig") or config.get("displayTableConfig"))
    columns = map(mapping, sequence(mapping(table.get("calcs")).get("calcColumns")))
    return tuple(
        Formula(name, scalar(one.get("expression")) or "") for one in columns if (name := scalar(one.get("name")))
    )


def table_reads_of(config: Config) -> tuple[Read, ...]:
    """Returns how the table under a cell is filtered and sorted. The reads have no source, as it is the cell itself."""
    table = mapping(config.get("tableDisplayConfig"))
    order = _names(table.get("defaultSortColumn"))
    descending = " DESC" * str(table.get("defaultSortDirection")).upper().startswith("DESC")
    reads = (
        _filter(None, table.get("filters")),
        Read(None, used=order, effect=Effect.SORT, text="".join(order) + descending),
    )
    return tuple(read for read in reads if read.used)


def interpolated_in(config: Config) -> str:
    """Returns what Hex fills into a cell's filters and formulas, such as `{{ towns }}`, one below the other."""
    holders = [config, *(mapping(config.get(key)) for key in ("tableDisplayConfig", "displayTableConfig", "spec"))]
    filters = [holder.get("filters") for holder in holders]
    filters += (mapping(field).get("lump") for field in sequence(holders[-1].get("fields")))
    tests = (one for _, one in _entries(filters) if isinstance(one, dict))
    # The flag stands beside the argument, or one level up beside the column.
    texts = (one for test in tests if test.get("allowInterpolation") for one in _strings(test, re.compile("arg")))
    parameters = (one for formula in formulas_of(config) for one in parameters_in_formula(formula.expression))
    return "\n".join(text for text in chain(texts, parameters) if jinja_tags(text))


def _filter(source: Reference | None, filters: Any, removes: bool = False) -> Read:
    text = filter_sql(filters)
    return Read(
        source,
        used=_strings(filters, _FILTER_KEY),
        effect=Effect.FILTER,
        text=f"NOT ({text})" if removes and text else text,
    )


def _channel(source: Reference | None, shown: tuple[str, ...], settings: Any, is_grouped: bool) -> Read:
    """Returns the read of columns on one axis or in one field. Where others are aggregated, it is grouped by."""
    aggregate, bucket = aggregate_in(settings), bucket_in(settings)
    is_key = is_grouped and not aggregate
    read = Read(source, shown, shown * is_key, shown * bool(aggregate or bucket), aggregate=aggregate, bucket=bucket)
    return read._replace(effect=Effect.GROUP_BY if is_key else None, counts_rows=aggregate == "count" and not shown)


def jinja_tags(source: str) -> str:
    """Returns the contents of each `{{ }}` and `{% %}` tag, one tag per line."""
    return "\n".join(re.split(r"[}%]\}", part, maxsplit=1)[0] for part in re.split(r"\{[{%]", source)[1:])


def headers_of(config: Config) -> tuple[str, ...]:
    return _strings(mapping(config.get("defaultValue")).get("headers"), re.compile("columnName"))


def target_of(config: Config) -> Target:
    database, schema, table = (scalar(config.get(key)) for key in ("databaseName", "schemaName", "tableName"))
    return Target(database, schema, table, bool(config.get("dynamicTableName")), config.get("overwrite") is not False)


def _reference(value: Any) -> Reference | None:
    if not isinstance(value, dict):
        return Reference(name) if (name := scalar(value)) else None
    path = value.get("pathToTable")
    parts = [str(part) for part in path if part] if isinstance(path, list) else split_name(scalar(path) or "")
    if parts:
        return Reference(None, scalar(value.get("connectionId")), tuple(parts))
    is_variable = value.get("dataframeName") and not value.get("connectionId")
    return Reference(scalar(value["dataframeName"])) if is_variable else Reference(None)


def _entries(value: Any, depth: int = 0, but_under: re.Pattern[str] | None = None) -> Iterator[tuple[str, Any]]:
    """Yields every key and its value at any depth, without descending into keys that match `but_under`."""
    for key, inner in value.items() if isinstance(value, dict) else (("", item) for item in sequence(value)):
        yield str(key), inner
        if depth < _MAX_DEPTH and not (but_under and but_under.fullmatch(str(key))):
            yield from _entries(inner, depth + 1, but_under)


def _strings(value: Any, key_pattern: re.Pattern[str]) -> tuple[str, ...]:
    found = (inner for key, inner in _entries(value) if key_pattern.fullmatch(key))
    return _names(*(item for inner in found for item in (inner if isinstance(inner, list) else [inner])))


def _names(*values: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in map(scalar, values) if name and name != _COUNT_OF_ROWS))


def _sets(settings: Any, key_pattern: re.Pattern[str]) -> bool:
    """Whether the settings give a truthy value to any key that matches the pattern."""
    return any(value and key_pattern.fullmatch(str(key)) for key, value in mapping(settings).items())


def _metric(config: Config) -> Iterator[Read]:
    for part in ("value", "comparison")[: 1 if config.get("showComparison") is False else 2]:
        column = scalar(config.get(f"{part}Column"))
        source, left_in = _reference(config.get(f"{part}VariableName")), scalar(config.get(f"{part}ResultVariable"))
        aggregate, row = aggregate_named(config.get(f"{part}Aggregate")), config.get(f"{part}RowIndex")
        read = _channel(source, _names(column), {"aggregate": aggregate}, False)
        read = read._replace(one_value=not column, left_in=left_in, is_value=True, is_comparison=part == "comparison")
        is_one_row = column and not aggregate and type(row) is int
        yield read._replace(effect=Effect.LIMIT, text=f"1 OFFSET {row}") if is_one_row else read


def _first_frame(spec: Any) -> Reference | None:
    return next(filter(None, (_reference(value) for key, value in _entries(spec) if _FRAME_KEY.fullmatch(key))), None)


def _layered(spec: Any) -> Iterator[Read]:
    """Reads a chart's nested spec. A column belongs to the nearest dataframe named above it, or else the first."""
    pending = [(spec, _first_frame(spec), False)]
    while pending:
        value, source, is_grouped = pending.pop()
        if isinstance(value, list):
            pending += ((item, source, is_grouped) for item in reversed(value))
        # A colour that was made static still names its former column, which the chart no longer reads.
        elif isinstance(value, dict) and value.get("type") != "static":
            inner = {key: one for key, one in value.items() if not _FRAME_KEY.fullmatch(str(key))}
            own = _first_frame({key: one for key, one in value.items() if key not in inner})
            if "series" in value or "layers" in value:
                is_grouped = any(_sets(one, _AGGREGATE_KEY) for _, one in _entries(value))
            if own:
                yield Read(own)
            for key, shown, settings in _channels(value):
                yield _channel(own or source, shown, settings, is_grouped)._replace(is_value=key == "dataFrameColumns")
            pending += ((one, own or source, is_grouped) for one in reversed(inner.values()))


def _channels(part: Config) -> Iterator[tuple[str, tuple[str, ...], Config]]:
    """Yields the columns that one part of a chart names, with the key that names them and the settings that apply."""
    for key, value in part.items():
        if key == "value" and part.get("type") == "dataFrameColumn":
            yield key, _names(value), part
        elif _CHART_COLUMN_KEY.fullmatch(str(key)):
            own = {"dataFrameColumns": part | mapping(part.get("axis")), "colorDataFrameColumn": part.get("color")}
            shown, settings = _strings({key: value}, _CHART_COLUMN_KEY), mapping(own.get(key, part))
            if shown or (key == "dataFrameColumns" and aggregate_in(settings) == "count"):
                yield key, shown, settings


def _chart(config: Config) -> Iterator[Read]:
    if mapping(config.get("chartSpec")).get("type") == "unsupported":
        yield Read(None, problem="Hex does not export what this chart shows. Rebuild it as a current chart.")
    yield from _layered(config.get("chartSpec"))
    for key in ("spec", "displayTableConfig"):
        tested = _filter(_first_frame(config.get("chartSpec")), mapping(config.get(key)).get("filters"))
        yield from [tested] if tested.used else ()


def _map(config: Config) -> Iterator[Read]:
    """Reads each layer of a map separately, since a layer names its dataframe beside its colours, not above them."""
    for layer in sequence(mapping(config.get("map")).get("layers")):
        yield from _layered(layer)


def _vega_spec(config: Config) -> Config:
    spec = config.get("vegaSpec")
    try:
        return mapping(json.loads(spec) if isinstance(spec, str) else spec)
    except (ValueError, RecursionError):
        return {}


def _vega(config: Config) -> Iterator[Read]:
    spec = _vega_spec(config)
    problem = None if spec else "The chart's specification cannot be read. Save it again in Hex."
    layers = sequence(spec.get("layer")) or [{}]
    outside = {key: value for key, value in spec.items() if key not in ("layer", "datasets")}
    for position, settings in enumerate(sequence(mapping(config.get("metadata")).get("byLayer"))):
        if source := _reference(mapping(settings).get("selectedDataFrameVariableName")):
            parts = [outside, *layers[position : position + 1]]
            steps = [mapping(part).get("transform") for part in parts]
            made = {*_strings(steps, re.compile("as")), *(("key", "value") if _strings(steps, _FOLD_KEY) else ())}
            made -= set(_strings(steps, _FIELD_KEY))
            yield Read(source, problem=problem)
            for read in _vega_layer(source, parts, steps):
                shown, used, computed = (
                    tuple(re.sub(r"\\(.)", r"\1", name) for name in names if name not in made) for names in read[1:4]
                )
                yield read._replace(shown=shown, used=used, computed=computed)


def _vega_layer(source: Reference, parts: list[Any], steps: list[Any]) -> Iterator[Read]:
    """Yields the reads of one layer, among which are the columns that its own transforms make."""
    entries = list(_entries(parts, but_under=_VEGA_USE_KEY))
    channels = [(key, one) for key, one in entries if isinstance(one, dict) and ("field" in one or "aggregate" in one)]
    measures = {scalar(one.get("field")) for _, one in entries if _sets(one, _AGGREGATE_KEY)}
    for key, one in channels:
        if type(one.get("aggregate")) is not list and not _VEGA_USE_KEY.fullmatch(key):
            is_grouped = bool(measures) and scalar(one.get("field")) not in measures
            yield _channel(source, _names(one.get("field")), one, is_grouped)._replace(is_value=key in ("y", "theta"))
    for formula in _strings(parts, re.compile("calculate")):
        yield Read(source, _datums(formula), computed=_datums(formula), text=formula)
    if folded := _strings(steps, _FOLD_KEY):
        yield Read(source, folded, computed=folded, text=f"UNPIVOT ({', '.join(folded)})", is_value=True)
    yield Read(source, used=_strings(steps, re.compile("groupby")), effect=Effect.GROUP_BY)
    for key, test in entries:
        if _VEGA_USE_KEY.fullmatch(key) and test:
            text = test if isinstance(test, str) else json.dumps(test, default=str, skipkeys=True)
            used = (*_datums(text if key == "filter" else ""), *_strings([test], _FIELD_KEY))
            yield Read(source, used=used, effect=Effect(key) if used else None, text=text)


def _datums(formula: str) -> tuple[str, ...]:
    return tuple(match[1] or match[3] for match in _DATUM.finditer(formula))


def _explore(config: Config, as_output: bool = False) -> Iterator[Read]:
    spec, base = mapping(config.get("spec")), _semantic_model(config) or _reference(config.get("dataframe"))
    details, fields = mapping(spec.get("details")), [mapping(one) for one in sequence(spec.get("fields"))]
    has_rows = not fields or (config.get("resultIncludeDetailColumns") if as_output else details.get("enabled"))
    rows = [mapping(one) for one in sequence(details.get("fields")) if has_rows]
    tables = _joined_tables(spec, base)

    def source_of(entry: Config) -> Reference | None:
        path = sequence(entry.get("queryPath"))
        if base and base.model:
            return base.following(path)
        return tables.get(str(path[-1]).lower(), Reference(None)) if path else base

    yield Read(base)
    is_grouped = any(field.get("aggregation") or field.get("fieldType") == "MEASURE" for field in fields)
    times_shown = Counter(scalar(field.get("value")) for field in fields)
    for field in fields:
        shown, aggregation = _names(field.get("value")), scalar(field.get("aggregation"))
        # A model's measure is aggregated already, so it is not grouped by.
        read = _channel(source_of(field), shown, field, is_grouped and field.get("fieldType") != "MEASURE")
        read = read._replace(is_value=field.get("channel") == "cross-axis")
        if aggregation and shown:
            name = f"{shown[0]}_{aggregation.lower()}"
            is_repeated = as_output and (times_shown[shown[0]] > 1 or has_rows)
            read = read._replace(renamed=name) if is_repeated else read._replace(known_as=name)
        yield read
        yield from _top_values(field, source_of)
    for row in rows:
        if row.get("visible") is not False:
            yield Read(source_of(row), _names(row.get("value")))
    if has_rows and not rows and (not fields or details.get("showAllBaseTableDetailFields")):
        yield Read(base, everything=True)
    for holder in (spec, mapping(config.get("displayTableConfig"))):
        tests = sequence(holder.get("filters")) or filter(None, [holder.get("filters")])
        yield from (_filter(source_of(test), test) for test in map(mapping, tests))
    yield from map(Read, dict.fromkeys(tables.values()))
    for join in map(mapping, sequence(spec.get("joins"))):
        sides = [
            (str(mapping(join.get(side)).get("name")), _strings(join.get(f"{side}JoinColumn"), re.compile("name")))
            for side in ("sourceTable", "targetTable")
        ]
        keys = " = ".join(f"{name}.{', '.join(columns)}" for name, columns in sides)
        text = f"{join_kind(str(join.get('joinType') or 'left'))} JOIN {sides[1][0]} ON {keys}"
        for name, columns in sides:
            yield Read(tables.get(name.lower(), Reference(None)), used=columns, effect=Effect.JOIN, text=text)


def _top_values(field: Config, source_of: Callable[[Config], Reference | None]) -> Iterator[Read]:
    """Yields the filter that keeps a field's top values. Without a ranking column, the field alone decides."""
    lump = mapping(field.get("lump"))
    order = mapping(lump.get("orderBy"))
    ranked_by = _names(order.get("value") or order.get("column") or lump.get("orderBy"))
    if used := ranked_by or _names(lump.get("predicate") and field.get("value")):
        text = filter_sql({"column": field.get("value"), "lumpOrderBy": "".join(ranked_by)} | lump)
        yield Read(source_of(order if "queryPath" in order else field), used=used, effect=Effect.FILTER, text=text)


def _semantic_model(config: Config) -> Reference | None:
    source = mapping(config.get("dataframe"))
    name = scalar(source.get("semanticViewName") or source.get("semanticDatasetName"))
    model = ModelPath(scalar(config.get("semanticProjectId")), name) if name else None
    return Reference(None, scalar(source.get("dataConnectionId")), model=model) if model else None


def _joined_tables(spec: Config, base: Reference | None) -> dict[str, Reference]:
    """Maps each lower-case name that a field's path or a join may use to the explore cell's table of that name."""
    tables = {name.lower(): base for name in (base.table[-1], ".".join(base.table))} if base and base.table else {}
    for entry in map(mapping, sequence(spec.get("tables"))):
        if (table := _reference(entry)) and table.table:
            table = table._replace(connection_id=base.connection_id if base else None)
            tables[(scalar(entry.get("name")) or table.table[-1]).lower()] = table
    for join in map(mapping, sequence(spec.get("joins"))):
        if target := tables.get(str(mapping(join.get("targetTable")).get("name")).lower()):
            tables.setdefault(str(join.get("joinName")).lower(), target)
    return tables


def _pivot(config: Config) -> Iterator[Read]:
    source, layout = _reference(config.get("dataframeName")), mapping(config.get("pivotConfig"))
    parts = [sequence(layout.get(part)) for part in ("rows", "columns", "values")]
    headings, values = (_strings(part, _FIELD_KEY) for part in parts[1:])
    for at, field in enumerate(map(mapping, chain(*parts))):
        read = _channel(source, _strings(field, _FIELD_KEY), field, at < len(parts[0]) + len(parts[1]))
        yield read._replace(known_as=scalar(field.get("nameOverride")))
    yield Read(source, headings=headings, values=values, aggregate=aggregate_in(next(iter(parts[2]), None)))


def _input(config: Config) -> Iterator[Read]:
    """Reads the variables or columns that supply an input cell's options, limits, default or table rows."""
    for holder in map(mapping, mapping(config.get("options")).values()):
        if config.get("inputType") == "TABLE":
            yield Read(_reference(holder.get("variableName")), everything=True)
        elif used := holder.get("dfName") and _strings(holder, re.compile("(displayC|c)olumnName")):
            yield Read(_reference(holder["dfName"]), used=used, fills_options=True)
        else:
            yield Read(_reference(holder.get("variableName") or holder.get("dfName")), fills_options=True)


def _whole(key: str) -> Callable[[Config], Iterator[Read]]:
    def read(config: Config) -> Iterator[Read]:
        removes = str(config.get("filterType")).upper() == "REMOVE"
        yield _filter(_reference(config.get(key)), config.get("filters"), removes)._replace(everything=True)

    return read


_READERS: dict[str, Callable[[Config], Iterator[Read]]] = {
    "CHART": _vega,
    "CHARTV2": _chart,
    "EXPLORE": _explore,
    "FILTER": _whole("dataframeName"),
    "INPUT": _input,
    "MAP": _map,
    "METRIC": _metric,
    "PIVOT": _pivot,
    "TABLE_DISPLAY": _whole("dataFrameVariableName"),
    "WRITEBACK": _whole("dataframeName"),
}
