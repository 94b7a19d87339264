"""Finds what a change may break, where the lineage is too incomplete to tell. None of this counts as a break."""

from collections.abc import Collection, Iterator, Sequence

from hexdlt.model.columns import Wildcard
from hexdlt.model.display import display_name
from hexdlt.model.findings import Code
from hexdlt.model.graph import Kind, Node, may_be_the_same
from hexdlt.queries.diff.breaks import lost_inputs, moved
from hexdlt.queries.diff.types import readers_in_doubt
from hexdlt.queries.diff.unfollowed import unfollowed_edits
from hexdlt.queries.diff.versions import Version, lost_columns
from hexdlt.queries.impact import is_partly_traced
from hexdlt.queries.results import Affected, Change, Unchecked

Losses = dict[str, list[str]]
"""The columns that each node no longer has, by node id."""

_DATASETS = (Kind.TABLE, Kind.TEMPORARY)
_HIDE_COLUMNS = (
    Code.UNKNOWN_COLUMN,
    Code.UNKNOWN_COLUMNS,
    Code.DYNAMIC_CODE,
    Code.UNRESOLVED_PARAMETER,
    Code.PARSE_ERROR,
    Code.TOO_LARGE,
    Code.INTERNAL_ERROR,
)


def unchecked(
    old: Version,
    new: Version,
    unseen: Collection[str],
    broken: Collection[str],
    changes: Sequence[Change],
    affected: Sequence[Affected],
) -> Iterator[Unchecked]:
    for finding in new.index.findings.get(None, ()):
        if finding.code in (Code.UNREADABLE_FILE, Code.INTERNAL_ERROR):
            yield Unchecked(finding.file or "", None, finding.file, finding.line, finding.message)
    for node_id in sorted(unseen):
        reason = "Cannot tell whether it is still made: its pipeline now has a name that is not traced."
        yield _about(old.nodes[node_id], old, reason)
    kept = (node for node in new.nodes.values() if node.id in old.nodes and node.id not in broken)
    losses = {node.id: lost for node in kept if (lost := lost_columns(node.id, old, new))}
    told = set(broken)
    for node in new.nodes.values():
        if node.id not in told and (why := _why_unsure(node, losses, old, new)):
            told.add(node.id)
            yield _about(node, new, why)
    gone = [
        node for node in old.nodes.values() if node.id in old.index.source_of and node.id not in new.index.source_of
    ]
    changed = [node for node in (*gone, *(new.nodes[node_id] for node_id in losses)) if node.kind in _DATASETS]
    yield from _through_unresolved(changed, new, losses, told)
    yield from _beyond_cells(changed, old, unseen)
    yield from _edited_unnamed_datasets(old, new)
    yield from _edited_untraced(old, new, told)
    # Where the rows change, every reader is named already.
    settled = told | {one.id for one in affected if one.id and one.effect == "rows"}
    yield from (_about(node, new, why) for node, why in unfollowed_edits(old, new, settled))
    for node, change in readers_in_doubt(changes, new, broken):
        yield _about(
            node, new, f"It may not take {change.dataset}.{change.column} as {change.new}, which was {change.old}."
        )
    for change in (one for one in changes if one.change == "rekinded"):
        reason = f"It was a {change.old} and is now a {change.new}. It may have to be dropped and built anew"
        yield _about(new.nodes[change.id], new, f"{reason}, which can lose rows and stop the streams that read it.")
    infos = new.index.source_of
    for source_id in sorted({infos[node_id].source_id for node_id in losses if node_id in infos}):
        source = new.by_id[source_id]
        made_in = next(info.title for info in infos.values() if info.source_id == source_id)
        for title, file, line, columns in source.mentions(new.nodes.values(), losses, told):
            reason = f"Its code is only partly traced, and may need what is gone: {', '.join(columns)}."
            yield Unchecked(title, made_in, file, line, reason)


def may_be_affected(affected: Sequence[Affected], new: Version, told: Collection[str]) -> Iterator[Unchecked]:
    """Yields the readers of changed values that are too little traced to tell whether they use those."""
    told = {*told, *(one.id for one in affected if one.id)}
    for one in affected:
        for reader in new.index.readers.get(one.id or "", ()):
            is_own_project = reader.kind is Kind.PROJECT and one.kind == Kind.CELL
            if reader.id not in told and not is_own_project and is_partly_traced(reader, new.index):
                told.add(reader.id)
                yield _about(reader, new, f"It is only partly traced, and may use numbers of {one.title} that change.")


def _why_unsure(node: Node, losses: Losses, old: Version, new: Version) -> str | None:
    sources = [new.nodes[one] for one in node.inputs if one in losses]
    if not sources or node.kind is Kind.PROJECT:
        return None
    names = ", ".join(f"{display_name(source)}.{name}" for source in sources for name in losses[source.id])
    if not node.complete or any(one.code in _HIDE_COLUMNS for one in new.index.findings.get(node.id, ())):
        return f"It is only partly traced, and may need what is gone: {names}."
    if moved(node, lost_inputs(node, old, new, ()), old, new):
        return f"It now takes the name from a table whose columns are not known, in place of: {names}."
    return None


def _through_unresolved(changed: Sequence[Node], new: Version, losses: Losses, told: set[str]) -> Iterator[Unchecked]:
    """Yields the readers of unresolved names, such as a name without its schema, that may mean a changed dataset."""
    for unknown in (node for node in new.nodes.values() if changed and not node.resolved):
        for dataset in (node for node in changed if may_be_the_same(node.name, unknown.name)):
            lost = ", ".join(losses.get(dataset.id, ()))
            reason = f"It reads {unknown.name}, which does not resolve. That may be {display_name(dataset)}, which "
            for reader in new.index.readers.get(unknown.id, ()):
                # No cell can see a pipeline's temporary datasets.
                if reader.id not in told and (dataset.kind is Kind.TABLE or reader.kind in _DATASETS):
                    told.add(reader.id)
                    yield _about(reader, new, reason + (f"loses {lost}." if lost else "is removed."))


def _beyond_cells(changed: Sequence[Node], old: Version, unseen: Collection[str]) -> Iterator[Unchecked]:
    """Yields changed tables whose readers cannot be found, and projects that read one only by their query history."""
    for table in (node for node in changed if node.kind is Kind.TABLE and node.id not in unseen):
        if table.table is None:
            yield _about(table, old, "It has no schema, so its readers cannot be found. Set databricks.defaults.")
        for reader in old.index.readers.get(table.id, ()):
            if reader.kind is Kind.PROJECT:
                yield _about(reader, old, f"By its query history it reads {display_name(table)}, in an unknown way.")


def _edited_unnamed_datasets(old: Version, new: Version) -> Iterator[Unchecked]:
    """Yields the edited files that may declare a dataset whose name is not known.

    Such a dataset is in neither graph, so an edit to it would otherwise look like no change.
    """
    for source_id, source in new.by_id.items():
        before = old.by_id.get(source_id)
        if before and source != before:
            texts = {(one.file, one.text) for one in before.own_statements()}
            edited = {one.file for one in source.own_statements() if (one.file, one.text) not in texts}
            lasting = new.nameless(source_id) & old.nameless(source_id)
            findings = (
                one for one in new.index.findings.get(None, ()) if one.file in edited and one.message in lasting
            )
            for file, finding in {one.file: one for one in findings}.items():
                yield Unchecked(
                    file or "", None, file, finding.line, f"It is edited, and is not all traced. {finding.message}"
                )


def _edited_untraced(old: Version, new: Version, told: set[str]) -> Iterator[Unchecked]:
    """Yields the edited datasets of which no column is traced, such as a dbt model that is not compiled."""
    for node in new.nodes.values():
        is_opaque = node.wildcards == (Wildcard(),) and not any(column.inputs for column in node.columns)
        is_kept = node.id in old.index.source_of and node.id in new.index.source_of and node.id not in told
        if node.kind in _DATASETS and is_opaque and is_kept and old.text(old.nodes[node.id]) != new.text(node):
            told.add(node.id)
            yield _about(node, new, "It is edited, and its columns are not traced, so its readers may break.")


def _about(node: Node, version: Version, reason: str) -> Unchecked:
    return Unchecked(display_name(node), version.index.source_of[node.id].title, node.file, node.line, reason)
