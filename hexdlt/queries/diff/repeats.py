"""Finds the datasets that a change declares twice in one pipeline."""

from collections.abc import Collection, Iterator

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.results import Unchecked
from hexdlt.sources.code import Statement


def repeats_that_break(node: Node, old: Version, new: Version) -> Iterator[str]:
    """Yields why the dataset breaks, if a pipeline whose files are known now declares it twice."""
    if (places := _new_repeat(node, old, new)) and not _is_loose(node, new):
        yield f"Is declared more than once, at {places}."


def repeats_in_loose_files(old: Version, new: Version, broken: Collection[str]) -> Iterator[Unchecked]:
    """Yields a warning for each dataset that a loose file now declares twice. Nothing says that the file is run."""
    for node in new.nodes.values():
        if node.id not in broken and (places := _new_repeat(node, old, new)) and _is_loose(node, new):
            reason = f"It is declared more than once, at {places}. A pipeline that runs both cannot start."
            yield Unchecked(display_name(node), new.index.source_of[node.id].title, node.file, node.line, reason)


def _new_repeat(node: Node, old: Version, new: Version) -> str | None:
    earlier = old.nodes.get(node.id)
    declared = _declarations(node, new) if len(node.places) > 1 else []
    if len(declared) < 2 or (earlier and len(_declarations(earlier, old)) > 1):
        return None
    return " and ".join(f"{one.file}:{one.line}" for one in declared)


def _is_loose(node: Node, version: Version) -> bool:
    return version.by_id[version.index.source_of[node.id].source_id].declared_in is None


def _declarations(node: Node, version: Version) -> list[Statement]:
    """Returns the statements that declare the dataset. Flows are left out, since a dataset may have many."""
    info = version.index.source_of.get(node.id)
    return [one for one in version.statements(node) if info and info.kind.declares(one)]
