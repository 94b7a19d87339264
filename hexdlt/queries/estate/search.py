"""Finds datasets, cells, columns, formulas and conditions by some of their text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from hexdlt.model.display import display_name
from hexdlt.model.errors import HexdltError
from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.model.recipes import Condition, Step, dotted
from hexdlt.queries.estate.globs import glob_pattern, is_glob
from hexdlt.queries.estate.results import Match, Search
from hexdlt.queries.fields import fields_of
from hexdlt.queries.graph_index import GraphIndex

_EXACT, _PARTIAL, _IN_CODE = range(3)


class _Query:
    """Some words, all of which must occur. In a name, a word with a glob must cover it, or its last parts."""

    def __init__(self, text: str) -> None:
        if not (words := text.split()):
            raise HexdltError("Give some text to search for, such as fare or 'net_*'.")
        self._whole = " ".join(words).lower()
        in_names = (rf"(?:^|[.\s]){glob_pattern(one)}(?:$|\s)" if is_glob(one) else re.escape(one) for one in words)
        self._in_names = [re.compile(one, re.IGNORECASE) for one in in_names]
        self._in_code = [re.compile(glob_pattern(one.strip("*") or "*"), re.IGNORECASE | re.DOTALL) for one in words]
        self._may_cross = ["." in one for one in words]
        self.is_in_code = cache(lambda code: all(one.search(code) for one in self._in_code))
        self._is_in = cache(lambda name: any(one.search(name) for one in self._in_names))

    def closeness(self, name: str, within: str = "", around: str = "") -> int | None:
        """Says how well a name matches, or None if it does not.

        Args:
            name: At least one word must occur here, so that a table's name does not find each of its columns.
            within: What comes before the name and a dot. Other words may occur here, and one may span the dot.
            around: Other words may also occur here.
        """
        if not (self._is_in(name) or any(self._may_cross)):
            return None
        full = dotted(within, name)
        spans = (one.search(full) and not one.search(within) for one in self._in_names)
        if (self._is_in(name) or any(spans)) and all(one.search(full) or one.search(around) for one in self._in_names):
            return _EXACT if f".{full.lower()}".endswith(f".{self._whole}") else _PARTIAL
        return None


def search(text: str, index: GraphIndex, variables: Mapping[str, str]) -> Search:
    """Searches the whole graph. `variables` are the result variables of the labelled cells, by node id."""
    query, ranked = _Query(text), []
    for node in index.graph.nodes.values():
        info = index.source_of.get(node.id)
        names = list(filter(None, (display_name(node), variables.get(node.id))))
        for closeness, found in _matches(node, names, info.title if info else "", query):
            match = Match(**index.describe(node) | found)
            rank = closeness, match.column is not None, node.kind is not Kind.TABLE, not match.in_app
            ranked.append(((*rank, -((info and info.views) or 0), match.title), match))
    return Search([match for _, match in sorted(ranked, key=lambda pair: pair[0])], index.blind_spots)


def _matches(node: Node, names: Sequence[str], made_in: str, query: _Query) -> Iterator[tuple[int, dict[str, Any]]]:
    closenesses = [query.closeness(name, around=made_in) for name in names]
    if found := [one for one in closenesses if one is not None]:
        yield min(found), {"matched": "name", "column": None, "text": None}
    for name, column in _with_fields(node.columns):
        within = dotted(names[0], name).removesuffix(f".{column.name}")
        if (closeness := query.closeness(column.name, within, made_in)) is not None:
            yield closeness, {"matched": "column", "column": name, "text": None}
        elif column.computed and (step := next((s for s in column.computed.steps if query.is_in_code(s.text)), None)):
            yield _IN_CODE, {"matched": "formula", "column": name, **_code(step)}
    for one in node.conditions:
        if query.is_in_code(one.text):
            yield _IN_CODE, {"matched": "condition", "column": None, **_code(one)}


def _code(code: Step | Condition) -> dict[str, Any]:
    return {"text": code.text, "file": code.file, "line": code.line}


def _with_fields(columns: Sequence[NodeColumn], prefix: str = "") -> Iterator[tuple[str, NodeColumn]]:
    for column in columns:
        yield (name := dotted(prefix, column.name)), column
        if members := fields_of(column):
            yield from _with_fields(members, name)
