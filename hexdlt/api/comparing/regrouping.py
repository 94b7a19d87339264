"""Makes loose files form the same pipelines in both versions, as far as they can.

Which files run together is inferred, so one more file can regroup the others. That is no change to their datasets.
"""

from collections import Counter

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.model.graph import Node
from hexdlt.sources.kind import Source
from hexdlt.sources.registry import kind_of


def grouped_alike(old: ComparedCode, new: ComparedCode) -> ComparedCode:
    """Returns the old version, with the files that only the new one could place. The new one has followed the old."""
    if _groups(old, new) == _groups(new, old):
        return old
    old = old.without((), new)
    if _groups(old, new) != _groups(new, old):
        _keep_ids(old, new)
    return old


def _loose(code: ComparedCode) -> list[Source]:
    return [one for one in code.sources if kind_of(one.source_id).owns_tables and one.declared_in is None]


def _groups(code: ComparedCode, other: ComparedCode) -> set[tuple[str, str]]:
    """Returns the id of its pipeline with each loose file that the other version has too."""
    files = ((source.source_id, one.file) for source in _loose(code) for one in source.own_statements())
    return {(source_id, file) for source_id, file in files if file in other.texts}


def _keep_ids(old: ComparedCode, new: ComparedCode) -> None:
    """Gives a table without a schema the id that it has in the new version, since that holds its pipeline's key."""
    before, after = _unplaced(old), _unplaced(new)
    counts = Counter((node.file, node.name) for _, node in before)
    moved = {(node.file, node.name): node.id for _, node in after if counts[node.file, node.name] == 1}
    # A table that is gone may have the id already.
    taken = {node.id for _, node in before if (node.file, node.name) not in moved}
    ids: dict[str, dict[str, str]] = {}
    for source_id, node in before:
        if (key := moved.get((node.file, node.name))) and key not in taken:
            ids.setdefault(source_id, {})[node.name.lower()] = key
    old.sources = [one.with_ids(ids[one.source_id]) if one.source_id in ids else one for one in old.sources]


def _unplaced(code: ComparedCode) -> list[tuple[str, Node]]:
    footprints = code.footprints(_loose(code))
    return [(one.source.source_id, node) for one in footprints for node in one.tables.values() if not node.table]
