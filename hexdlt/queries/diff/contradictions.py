"""Finds changes that contradict a dataset's own declaration, such as dropping a column that an expectation needs."""

from collections.abc import Iterator

from hexdlt.model.display import display_name
from hexdlt.model.graph import Node
from hexdlt.queries.cycles import cycle_reason, cycles
from hexdlt.queries.diff.repeats import repeats_that_break
from hexdlt.queries.diff.versions import Version


def contradictions(node: Node, old: Version, new: Version) -> Iterator[str]:
    earlier = old.nodes.get(node.id)
    yield from repeats_that_break(node, old, new)
    for name in (name for name in node.expects if new.lacks(node.id, name)):
        is_gone = earlier is not None and not old.lacks(node.id, name)
        if is_gone or not (earlier and name in earlier.expects):
            column = f"{display_name(node)}.{old.column(node.id, name).name if is_gone else name}"
            state = "is gone" if is_gone else "does not exist"
            yield f"An expectation, partitioning or clustering needs {column}, which {state}."


def new_cycles(old: Version, new: Version) -> dict[str, str]:
    """Returns why each dataset in a new cycle breaks, by id."""
    reasons: dict[str, str] = {}
    found = cycles(new.index)
    known = {key for cycle in cycles(old.index) for key in cycle} if found else set()
    for cycle in (one for one in found if not known.issuperset(one)):
        reasons |= dict.fromkeys(cycle, cycle_reason(cycle, new.nodes))
    return reasons
