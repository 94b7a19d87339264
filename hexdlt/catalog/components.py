"""What a Hex component offers to the projects that import it."""

from typing import Any, NamedTuple

from hexdlt.graph import Node


class SharedVariable(NamedTuple):
    name: str
    cell_type: str
    connection_id: str | None
    """Set for the result of a warehouse query, which cells on that connection can chain to."""
    default: Any
    node: Node | None
    """Without its edges. None for a variable whose columns are not known."""


class Component(NamedTuple):
    id: str
    variables: tuple[SharedVariable, ...] = ()
