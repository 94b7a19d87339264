"""What a Hex component offers to the projects that import it."""

from typing import Any, NamedTuple

from hexdlt.model.graph import Node


class SharedVariable(NamedTuple):
    name: str
    cell_type: str
    connection_id: str | None
    """Set for the result of a warehouse query, which cells on that connection can chain to."""
    default: Any
    """An input's default, or the value of a Python constant."""
    node: Node | None
    """Without its edges. None for a variable whose columns are not known."""


class Component(NamedTuple):
    id: str
    variables: tuple[SharedVariable, ...] = ()
    imports: tuple[str, ...] = ()
    """The ids of all components that it imports, at any depth."""
    definitions: str = ""
    """The source of its Python imports, functions and classes."""


def pinned_id(component_id: str, version: str) -> str:
    """What one version of a component is known by, where a workspace can give it."""
    return f"{component_id}@{version}"


def is_pinned(project_id: str) -> bool:
    return "@" in project_id
