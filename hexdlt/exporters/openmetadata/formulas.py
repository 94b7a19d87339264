"""Spells out how a column is computed from the nearest tables, for the `function` of its mappings."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from hexdlt.exporters.openmetadata.published_python import python_without_literals
from hexdlt.exporters.openmetadata.published_sql import without_literals
from hexdlt.languages.sql.dialects import BY_PLATFORM, GENERIC
from hexdlt.model.graph import Graph
from hexdlt.model.recipes import PYTHON, Step

MAX_CHARACTERS = 2_000

_RULES = {rules.dialect: rules for rules in (GENERIC, *BY_PLATFORM.values())}
# From the first quote to the last, from a comment's sign to the end, and numbers.
_MAYBE_LITERAL = re.compile(r"""(?s)(?:#|--|/\*).*|['"$](?:.*['"$]|.*)|(?<![\w])\d[\w.]*""")
_LITERAL = re.compile(r"""'[^']*'|"[^"]*"|[\w.]+""")


class Formulas:
    def __init__(self, graph: Graph, mask_literals: bool) -> None:
        self._graph = graph
        self._mask_literals = mask_literals
        self._masked: dict[Step, str] = {}

    def text(self, steps: Iterable[Step]) -> str:
        """Returns the steps one below the other. If they are too long, the last ones are kept."""
        text = ";\n".join(dict.fromkeys(map(self._shown, steps)))
        return text if len(text) <= MAX_CHARACTERS else f"...{text[-MAX_CHARACTERS:]}"

    @cached_property
    def names(self) -> frozenset[str]:
        """The table and column names. They stay unmasked in Python's strings, as OpenMetadata shows them anyway."""
        nodes = self._graph.nodes.values()
        tables = (node.name.split(".") for node in nodes if node.table or node.file)
        dotted = (".".join(parts[start:]) for parts in tables for start in range(len(parts)))
        return frozenset(name.lower() for name in (*dotted, "*", *(c.name for node in nodes for c in node.columns)))

    def _shown(self, step: Step) -> str:
        if self._mask_literals and step not in self._masked:
            self._masked[step] = _masked(step, self.names)
        return self._masked.get(step, step.text)


def _masked(step: Step, names: Collection[str]) -> str:
    if step.language in _RULES:
        return without_literals(step.text, _RULES[step.language])
    masked = python_without_literals(step.text, names) if step.language == PYTHON else None
    # Where the rules of quoting are not known, as in a no-code cell's formula, more than the literals may go.
    return masked or _MAYBE_LITERAL.sub(lambda match: "?" if _LITERAL.fullmatch(match[0]) else "? ... ?", step.text)
