"""Hex components, and the variables and Python definitions that they offer to the projects that import them."""

from typing import Any, NamedTuple

from hexdlt.model.graph import Node


class SharedVariable(NamedTuple):
    name: str
    cell_type: str
    connection_id: str | None
    """The connection, if the variable is a warehouse query's result. SQL cells on that connection can chain to it."""
    default: Any
    """An input's default, or the value of a Python constant."""
    node: Node | None
    """The variable's node, without its edges. None if the variable's columns are not known."""


class Component(NamedTuple):
    id: str
    variables: tuple[SharedVariable, ...] = ()
    imports: tuple[str, ...] = ()
    """The ids of all components that this component imports, directly or indirectly."""
    definitions: str = ""
    """The code of the component's Python imports, functions and classes."""


def pinned_id(component_id: str, version: str) -> str:
    """Returns the id of one specific version of a component, for workspaces that can supply that version."""
    return f"{component_id}@{version}"


def is_pinned(project_id: str) -> bool:
    return "@" in project_id
