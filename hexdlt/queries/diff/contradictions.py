"""Finds changes that contradict a dataset's own declaration, such as dropping a column that an expectation needs."""

from collections.abc import Iterator

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node
from hexdlt.queries.diff.versions import Version, lost_columns
from hexdlt.sources.code import Statement


def contradictions(node: Node, old: Version, new: Version) -> Iterator[str]:
    earlier = old.nodes.get(node.id)
    declared = _declarations(node, new) if len(node.places) > 1 else []
    if len(declared) > 1 and not (earlier and len(_declarations(earlier, old)) > 1):
        yield f"Is declared more than once, at {' and '.join(f'{one.file}:{one.line}' for one in declared)}."
    for name in lost_columns(earlier, node) if earlier and node.expects else ():
        if name.lower() in node.expects:
            yield f"An expectation, partitioning or clustering needs {display_name(node)}.{name}, which is gone."


def _declarations(node: Node, version: Version) -> list[Statement]:
    """Returns the statements that declare the dataset. Flows are left out, since a dataset may have many."""
    info = version.index.source_of.get(node.id)
    return [one for one in version.statements(node) if info and info.kind.declares(one)]
