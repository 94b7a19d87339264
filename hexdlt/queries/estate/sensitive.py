"""Finds the cells that personal data reaches, and the form in which it arrives."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from hexdlt.model.display import display_name
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node, cell_node_id, project_of
from hexdlt.model.recipes import How, Part
from hexdlt.queries.estate.results import Form, PersonalColumn, Sensitive, Sighting
from hexdlt.queries.flows import UNLISTED, Arrival, Flow, Flows, gives_values, is_legible
from hexdlt.queries.graph_index import GraphIndex, ranked
from hexdlt.queries.impact import is_partly_traced
from hexdlt.queries.personal import Mark, full_name, matching, starts
from hexdlt.queries.reach import Route, parts_used
from hexdlt.queries.results import App, Unchecked
from hexdlt.queries.unexplained import possibly_built_from

FORMS: tuple[Form, ...] = get_args(Form)
"""The most revealing first."""
_UNMASKED = FORMS[: FORMS.index("masked")]


def sensitive(index: GraphIndex, patterns: Mapping[str, Sequence[str]], tagged: Collection[Mark] = ()) -> Sensitive:
    """Follows the columns that the patterns match, and those that people have tagged, to the cells of projects."""
    nodes, flows = index.graph.nodes, Flows(index)
    matched, unmatched = matching(index, patterns)
    marked = starts([*matched, *tagged], flows)
    columns = [_described(part, marks, index) for part, marks in marked.items()]
    cells = [
        sighting
        for part, column in zip(marked, columns, strict=True)
        for sighting in _sightings(flows.of(part), column.labels, index)
    ]
    hosts = _hosts(index)
    cells += [replace(one, app=app, in_app=True) for one in cells for app in hosts.get(one.id, ())]
    exposed = {one.id for one in cells if one.unmasked}
    apps = _apps(cells, index)
    ranks = {app.id: rank for rank, app in enumerate(apps)}
    cells.sort(key=lambda one: (ranks[one.app], not one.in_app, FORMS.index(one.form), one.line or 0, one.id))
    legible = {one.part.node for part in marked for one in flows.of(part).arrivals if is_legible(one.route)}
    beyond = possibly_built_from((nodes[part.node] for part in marked), index.dead_ends.values(), index.outline)
    return Sensitive(
        apps=apps,
        cells=cells,
        columns=columns,
        unchecked=list(_unchecked(legible, exposed, hosts, index)),
        unmatched=unmatched,
        blind_spots=index.blind_spots,
        unexplained=index.unexplained(table.id for table in beyond),
    )


def form_of(route: Route) -> Form:
    if not gives_values(route):
        return "filtered"
    if route.masked:
        return "masked"
    return "as_is" if route.how is How.IDENTITY else "aggregated" if route.how is How.AGGREGATION else "transformed"


def _hosts(index: GraphIndex) -> dict[str, list[str]]:
    """Returns the keys of the published projects whose apps lay out a component's cell, by the cell's id."""
    by_start: dict[str, list[str]] = {}
    for key, info in index.source_of.items():
        for start in index.graph.nodes[key].embeds if info.published else ():
            by_start.setdefault(start, []).append(info.key)
    hosts = {}
    for node in (node for node in index.graph.nodes.values() if by_start and node.kind is Kind.CELL):
        own = (cell_node_id(project_of(node), name) for name in ("", f"{node.name.partition('/')[0]}/"))
        if apps := sorted({app for start in own for app in by_start.get(start, ())}):
            hosts[node.id] = apps
    return hosts


def _apps(cells: Sequence[Sighting], index: GraphIndex) -> list[App]:
    shown: dict[str, dict[str, str]] = {one.app: {} for one in cells}
    for one in (one for one in cells if one.unmasked and one.in_app):
        shown[one.app][one.id] = one.title
    projects = index.apps(node for node in index.graph.nodes.values() if node.kind is Kind.PROJECT)
    return ranked(replace(app, shown=list(shown[app.id].values())) for app in projects if app.id in shown)


def _described(part: Part, marks: Sequence[Mark], index: GraphIndex) -> PersonalColumn:
    labels, reasons = sorted({one.label for one in marks}), list(dict.fromkeys(one.reason for one in marks))
    return PersonalColumn(part.node, full_name(part, index), labels, reasons)


def _sightings(flow: Flow, labels: list[str], index: GraphIndex) -> Iterator[Sighting]:
    nodes = index.graph.nodes

    def sighting(node: Node, column: str | None, form: Form, arrival: Arrival) -> Sighting:
        path = [full_name(part, index) for part in arrival.path]
        found = {"app": index.source_of[node.id].key, "column": column, "labels": labels, "path": path}
        return Sighting(**index.describe(node), **found, form=form, unmasked=form in _UNMASKED)  # type: ignore[arg-type]

    in_cells: dict[Part, Arrival] = {}
    told: set[str] = set()
    for arrival in sorted(
        flow.arrivals, key=lambda one: (FORMS.index(form_of(one.route)), one.part.column == UNLISTED)
    ):
        key, name, _ = arrival.part
        # A pivot cell lists the column that gives its headings, which need not be told twice.
        if nodes[key].kind is Kind.CELL and not (name == UNLISTED and key in told):
            in_cells.setdefault(arrival.part, arrival)
            told.add(key)
    yield from (sighting(nodes[part.node], part.name, form_of(one.route), one) for part, one in in_cells.items())
    for key, arrival in _filtered(flow, index).items():
        if key not in flow.reached:
            yield sighting(nodes[key], None, "filtered", arrival)


def _filtered(flow: Flow, index: GraphIndex) -> dict[str, Arrival]:
    """Returns the cells whose rows the data decides, each with the column that is tested.

    Only a project's own conditions count. A pipeline that joins on an address would otherwise put every app here.
    """
    first: dict[tuple[str, str], Arrival] = {}
    for arrival in flow.arrivals:
        first.setdefault(arrival.part[:2], arrival)
    found: dict[str, Arrival] = {}
    for key, reach in flow.reached.items():
        for reader in index.readers.get(key, ()):
            if reader.kind is Kind.CELL and not first.keys().isdisjoint(reader.uses):
                for part in (one for one in parts_used(reader) if one.node == key and reach.touches(one)):
                    found.setdefault(reader.id, first[part[:2]])
    pending = list(found)
    for key in pending:
        for reader in index.readers.get(key, ()):
            if reader.kind is Kind.CELL and reader.id not in found:
                found[reader.id] = found[key]
                pending.append(reader.id)
    return found


def _unchecked(
    legible: Collection[str], exposed: Collection[str], embedded: Collection[str], index: GraphIndex
) -> Iterator[Unchecked]:
    """Yields the cells of apps that may show personal data, though none is seen to reach them unmasked."""
    nodes, doubts = index.graph.nodes, {}
    for node in (node for node in nodes.values() if node.kind is not Kind.PROJECT and node.inputs):
        if not is_partly_traced(node, index):
            continue
        if any(key in legible for key in node.inputs):
            doubts[node.id] = f"{display_name(node)} reads personal data, and is only partly traced."
        elif not (node.failed or all(nodes[key].complete for key in node.inputs)):
            doubts[node.id] = f"{display_name(node)} reads columns that are not known, and is only partly traced."
    pending = list(doubts)
    for key in pending:
        for reader in index.readers.get(key, ()):
            if reader.id not in doubts:
                doubts[reader.id] = doubts[key]
                pending.append(reader.id)
    for node in nodes.values():
        reason = None
        if node.kind is Kind.PROJECT:
            tables = (nodes[key] for key in node.inputs if key in legible and nodes[key].kind is Kind.TABLE)
            if read := ", ".join(map(display_name, tables)):
                reason = f"By its query history it reads {read}, in an unknown way."
        elif (index.is_shown(node) or node.id in embedded) and node.id not in exposed:
            reason = doubts.get(node.id) or (None if node.complete else "It shows columns that are not all known.")
        if reason:
            yield Unchecked(display_name(node), index.source_of[node.id].title, node.file, node.line, reason)
    yield from _without_nodes(index)


def _without_nodes(index: GraphIndex) -> Iterator[Unchecked]:
    """Yields what published apps may show though it has no node."""
    for one in index.graph.findings:
        if (info := index.source_of.get(one.node or "")) and info.published:
            if one.code is Code.UNKNOWN_COMPONENT:
                yield Unchecked("Imported component", info.title, one.file, one.line, one.message)
            elif one.cell and one.cell.in_app:
                yield Unchecked(
                    one.cell.label or one.cell.id, info.title, one.file, one.line, "Its code does not parse."
                )
