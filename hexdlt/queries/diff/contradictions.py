"""Finds changes that contradict a dataset's own declaration, such as dropping a column that an expectation needs."""

from collections.abc import Iterator

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node
from hexdlt.queries.diff.repeats import repeats_that_break
from hexdlt.queries.diff.versions import Version, lost_columns


def contradictions(node: Node, old: Version, new: Version) -> Iterator[str]:
    earlier = old.nodes.get(node.id)
    yield from repeats_that_break(node, old, new)
    for name in lost_columns(earlier, node) if earlier and node.expects else ():
        if name.lower() in node.expects:
            yield f"An expectation, partitioning or clustering needs {display_name(node)}.{name}, which is gone."
