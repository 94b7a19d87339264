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
    if _groups(old, new) != _groups(new, old):
        old = old.without((), new)
    if len({source.source_id for code in (old, new) for source in _loose(code)}) > 1:
        _withhold_surplus(old, new)
        _withhold_surplus(new, old)
        _keep_ids(old, new)
    return old


def _loose(code: ComparedCode) -> list[Source]:
    return [one for one in code.sources if kind_of(one.source_id).owns_tables and one.declared_in is None]


def _groups(code: ComparedCode, other: ComparedCode) -> set[tuple[str, str]]:
    """Returns the id of its pipeline with each loose file that the other version has too."""
    files = ((source.source_id, one.file) for source in _loose(code) for one in source.own_statements())
    return {(source_id, file) for source_id, file in files if file in other.texts}


def _withhold_surplus(code: ComparedCode, other: ComparedCode) -> None:
    """Makes a table temporary in a pipeline that shares its file only in this version, where another keeps it."""
    ours, theirs = ({(key, node.file, node.name.lower()) for key, node in _unplaced(one)} for one in (code, other))
    kept = {(file, name) for _, file, name in ours & theirs}
    surplus: dict[str, set[str]] = {}
    for key, file, name in ours - theirs:
        if (file, name) in kept:
            surplus.setdefault(key, set()).add(name)
    code.sources = [
        one.withholding(surplus[one.source_id]) if one.source_id in surplus else one for one in code.sources
    ]


def _keep_ids(old: ComparedCode, new: ComparedCode) -> None:
    """Gives a table without a schema the id that it has in the new version, since that holds its pipeline's key."""
    renamed = _renamed(old, new)
    before = [(key, node, (renamed.get(node.file or "", node.file), node.name)) for key, node in _unplaced(old)]
    counts = Counter(place for _, _, place in before)
    moved = {(node.file, node.name): node.id for _, node in _unplaced(new) if counts[node.file, node.name] == 1}
    taken = set(moved.values())
    ids: dict[str, dict[str, str]] = {}
    for source_id, node, place in before:
        if place in moved or node.id in taken:
            # A table that is gone makes way for the one that now has its id.
            ids.setdefault(source_id, {})[node.name.lower()] = moved.get(place) or f"{node.id}@{node.file}"
    old.sources = [one.with_ids(ids[one.source_id]) if one.source_id in ids else one for one in old.sources]


def _unplaced(code: ComparedCode) -> list[tuple[str, Node]]:
    footprints = code.footprints(_loose(code))
    return [(one.source.source_id, node) for one in footprints for node in one.tables.values() if not node.table]


def _renamed(old: ComparedCode, new: ComparedCode) -> dict[str, str]:
    """Returns the new name of each file that has only moved, or has another extension."""
    added = new.texts.keys() - old.texts.keys()
    renamed: dict[str, str] = {}
    for file in old.texts.keys() - new.texts.keys():
        stem = file.rpartition(".")[0]
        alike = [one for one in added if new.texts[one] == old.texts[file] or one.rpartition(".")[0] == stem]
        renamed |= {file: alike[0]} if len(alike) == 1 else {}
    return renamed
