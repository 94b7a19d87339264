"""Reads Hex's YAML export format into a `Project`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from hexdlt.formats.yaml_loading import load_yaml, mapping, normalised, scalar, sequence
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.model.names import Connection
from hexdlt.sources.hex.export_recognition import checked, id_of, require_whole
from hexdlt.sources.hex.no_code import (
    formulas_of,
    headers_of,
    interpolated_in,
    jinja_tags,
    marks_of,
    output_of,
    reads_of,
    table_reads_of,
    target_of,
    with_app_filters,
)
from hexdlt.sources.hex.ordering import definitions_first
from hexdlt.sources.hex.project import Cell, Export, Project, Tab
from hexdlt.sources.hex.redaction import mask_scalars, masked_prose, redact
from hexdlt.sources.hex.text_cells import TEXT_CELLS, template_of

# An export gives a connection's type only in a YAML comment, `# name (type)`. The name may hold brackets too.
_CONNECTION = re.compile(
    r"""^ *- dataConnectionId: *["']?([^\s"']+)["']? +# *(.*?)(?: *\((\w+)\))?[ \t]*$""", re.MULTILINE
)
_CELLS = re.compile(r"^cells:", re.MULTILINE)
_LANDMARK = re.compile(r"""\n[ -]*+(?:cellId: *["']?([^\s"']+)|source: *(\S?))""")
_RESULT_KEY = re.compile(r"(?i)(result|output)\w*Variable(Name)?s?$")


def read_export(text: str, file: str, stored: Export | None = None) -> Export:
    """Validates an export and removes its secrets.

    Args:
        text: The export's YAML.
        file: The file's name, from which an id is derived if the export has none.
        stored: The previous export of the same project. It helps to detect a file that was cut off.
    """
    # Cells are located in the text by their loaded values, so the text must match what YAML loads.
    text = normalised(text)
    document = _document(text)
    require_whole(document, text, stored.content if stored else "")
    return masked_export(Export(id_of(document, file), file, redact(text)), document)


def masked_export(export: Export, document: dict[str, Any] | None = None) -> Export:
    """Masks the secrets in an export's code, inputs and prose.

    Args:
        export: The export to mask.
        document: The export's loaded YAML, if the caller has it already.
    """
    document = document or _document(export.content)
    platforms = {id_: Connection(type=type_).platform for id_, _, type_ in _CONNECTION.findall(export.content)}
    cells = _flattened(sequence(document.get("cells")))
    return replace(export, content=mask_scalars(export.content, document, cells, platforms))


def parse_export(export: Export) -> Project:
    document = _document(export.content)
    places = {} if export.from_cells_api else _cell_places(export.content)
    cells: dict[str, Cell] = {}
    tabs = tuple(map(_tab, sequence(mapping(document.get("appLayout")).get("tabs"))))
    in_app = {*(cell for tab in tabs for cell in tab.cells), *map(scalar, sequence(document.get("dataAppCellIds")))}
    app_filters = sequence(document.get("sharedFilters"))
    for position, raw in enumerate(_flattened(sequence(document.get("cells")))):
        written_id = cell_id = scalar(raw.get("cellId")) or f"cell-{position}"
        while cell_id in cells:
            cell_id = f"{cell_id}-{position}"
        cells[cell_id] = _cell(raw, cell_id, written_id in in_app, app_filters, *places.get(written_id, (None, False)))
        if written_id in in_app:
            in_app.update(scalar(inner.get("cellId")) for inner in _flattened([raw]))
    connections = (
        Connection(id_, name or None, type_ or None) for id_, name, type_ in _CONNECTION.findall(export.content)
    )
    ordered = definitions_first(list(cells.values())) if export.from_cells_api else cells.values()
    meta = document["meta"]
    labels = (
        scalar(mapping(label).get("name", label)) for label in (meta.get("status"), *sequence(meta.get("categories")))
    )
    return Project(
        id=export.id,
        title=scalar(meta.get("title")),
        file=export.file,
        connections=tuple(dict.fromkeys(connections)),
        cells=tuple(ordered),
        is_component=meta.get("hexType") == "COMPONENT",
        description=scalar(meta.get("description")) or None,
        labels=tuple(filter(None, labels)),
        from_cells_api=export.from_cells_api,
        is_python=str(meta.get("codeLanguage")).upper() != "R",
        tabs=tabs,
    )


@lru_cache(maxsize=1)
def _document(text: str) -> dict[str, Any]:
    """Loads an export's YAML. It is cached, as parsing follows reading and the YAML costs more than the SQL."""
    return checked(load_yaml(text))


def _tab(raw: Any) -> Tab:
    level = [raw]
    for key in ("rows", "columns", "elements"):
        level = [inner for outer in level for inner in sequence(mapping(outer).get(key))]
    cells = filter(None, (scalar(mapping(one).get("cellId")) for one in level))
    return Tab(scalar(mapping(raw).get("name")), tuple(dict.fromkeys(cells)))


def _flattened(cells: list[Any]) -> list[dict[str, Any]]:
    flat = []
    pending = cells[::-1]
    while pending:
        cell = pending.pop()
        if cell is None:
            continue
        if not isinstance(cell, dict):
            raise SourceError(
                Code.UNREADABLE_FILE, "An entry of the export's `cells` is not a cell. Export it again.", 1
            )
        flat.append(cell)
        pending += sequence(mapping(cell.get("config")).get("cells") or cell.get("cells"))[::-1]
    return flat


def _cell(
    raw: dict[str, Any], cell_id: str, in_app: bool, app_filters: list[Any], line: int | None, lines_match: bool
) -> Cell:
    config = mapping(raw.get("config"))
    cell_type = (scalar(raw.get("cellType")) or "").upper()
    connection_id = scalar(config.get("dataConnectionId"))
    variables, source = tuple(_variables(cell_type, config)), scalar(config.get("source")) or ""
    if cell_type not in ("SQL", "CODE"):
        # A tag that formatting splits over several runs of text can only be masked once it is whole.
        source = masked_prose(template_of(config)) if cell_type in TEXT_CELLS else jinja_tags(source)
    return Cell(
        id=cell_id,
        type=cell_type,
        label=(cell_type == "METRIC" and scalar(config.get("title"))) or scalar(raw.get("cellLabel")),
        line=line,
        lines_match=lines_match,
        source=source,
        connection_id=connection_id,
        dataframe_sql=config.get("dataFrameCell", connection_id is None) is True,
        component_id=scalar(mapping(config.get("component")).get("id")),
        component_version=scalar(mapping(config.get("component")).get("version")),
        yields_rows=config.get("outputType") == "DATA_FRAME",
        headers=headers_of(config),
        reads=with_app_filters(reads_of(cell_type, config), app_filters, cell_id, in_app),
        output=with_app_filters(output_of(cell_type, config) if variables else (), app_filters, cell_id, in_app),
        formulas=formulas_of(config),
        table_reads=table_reads_of(config),
        interpolated=interpolated_in(config),
        target=target_of(config) if cell_type == "WRITEBACK" else None,
        in_app=in_app,
        marks=marks_of(cell_type, config),
        variables=variables,
        default=config.get("defaultValue")
        if cell_type == "INPUT" and config.get("outputType") != "DATA_FRAME"
        else None,
    )


def _variables(cell_type: str, config: dict[Any, Any]) -> Iterator[str]:
    if cell_type == "SQL":
        yield scalar(config.get("resultVariableName")) or "query_result"
    elif cell_type == "INPUT":
        if name := scalar(config.get("name")):
            is_range = "RANGE" in str(config.get("outputType")) or mapping(config.get("options")).get("useDateRange")
            yield from (f"{name}_start", f"{name}_end") if is_range else (name,)
    elif config.get("outputResult") is not False:
        layers = map(mapping, sequence(mapping(config.get("metadata")).get("byLayer")))
        for key, value in (entry for holder in (config, *layers) for entry in holder.items()):
            if value and _RESULT_KEY.search(str(key)):
                entries = (mapping(entry).get("name", entry) for entry in sequence(value) or [value])
                yield from (entry for entry in entries if isinstance(entry, str))


def _cell_places(text: str) -> dict[str, tuple[int, bool]]:
    """Maps each cell id to the line of the cell's code, and to whether that code keeps its lines in the file.

    Loaded YAML has no positions, so they are searched for in the text.
    """
    start = _CELLS.search(text)
    places: dict[str, tuple[int, bool]] = {}
    line, counted, current = 1, 0, None
    for landmark in _LANDMARK.finditer(text, start.start() if start else 0):
        line += text.count("\n", counted, landmark.start() + 1)
        counted = landmark.start() + 1
        if landmark[1]:
            current = None if landmark[1] in places else landmark[1]
            places.setdefault(landmark[1], (line, False))
        elif current:
            is_block = landmark[2] == "|"
            places[current], current = (line + is_block, is_block), None
    return places
