"""Formats names, numbers and places for people to read."""

from hexdlt.model.graph import Kind, Node


def display_name(node: Node) -> str:
    if node.kind is Kind.TABLE and node.service:
        return f"{node.service}.{node.name}"
    return node.label or node.name


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place_text(file: str | None, line: int | None) -> str:
    return ":".join(str(part) for part in (file, line) if part)
