"""The stored form of a fragment: JSON in which each node id, file, formula and column reference is written once."""

import json
from dataclasses import astuple, fields, replace
from itertools import product
from typing import Any

from pydantic import TypeAdapter

from hexdlt.model.columns import Wildcard
from hexdlt.model.findings import Code, CodeCell, Finding
from hexdlt.model.graph import Broker, Fragment, Kind, Node, NodeColumn
from hexdlt.model.names import TableName
from hexdlt.model.recipes import Condition, Effect, How, Part, Recipe, Ref, Step, Way

_DEFAULTS = {field.name: field.default for field in fields(Node)}
_RELEASED_FORM = TypeAdapter(Fragment)
# Each `how`, `masked` and `keeps_fields`. Their positions are stored, so a new `How` must come last.
_KINDS_OF_WAY = list(product(How, (False, True), (False, True)))

# Builds a named tuple from all of its fields, in half the time of its own constructor. A question loads millions.
_record = tuple.__new__


def dump_fragment(fragment: Fragment) -> str:
    writer = _Writer()
    document = {
        "nodes": [writer.node(node) for node in fragment.nodes],
        "externals": [writer.node(node) for node in fragment.externals],
        "findings": [astuple(finding) for finding in fragment.findings],
        "refs": [(writer.text(node), column) for node, column in writer.refs],
        "texts": list(writer.texts),
    }
    return json.dumps(document, separators=(",", ":"))


def load_fragment(content: str) -> Fragment:
    document = json.loads(content)
    if "texts" not in document:
        return _without_recipes(document)
    reader = _Reader(document["texts"], document["refs"])
    return Fragment(
        tuple(map(reader.node, document["nodes"])),
        tuple(map(reader.node, document["externals"])),
        tuple(map(_finding, document["findings"])),
    )


def _finding(entry: list[Any]) -> Finding:
    finding = Finding(Code(entry[0]), *entry[1:])
    return replace(finding, cell=CodeCell._make(finding.cell)) if finding.cell else finding


class _Writer:
    def __init__(self) -> None:
        self.texts: dict[str | None, int] = {}
        self.refs: dict[Ref, int] = {}

    def text(self, text: str | None) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def node(self, node: Node) -> dict[str, Any]:
        entry = {name: value for name, default in _DEFAULTS.items() if (value := getattr(node, name)) != default}
        return entry | {
            "columns": [self._column(column) for column in node.columns],
            "inputs": [self.text(node_id) for node_id in node.inputs],
            "uses": self._refs(node.uses),
            "conditions": [self._condition(condition) for condition in node.conditions],
        }

    def _refs(self, refs: tuple[Ref, ...]) -> list[int]:
        return [self.refs.setdefault(ref, len(self.refs)) for ref in refs]

    def _column(self, column: NodeColumn) -> list[Any]:
        entry = [column.name, column.type, self._refs(column.inputs)]
        if column.computed or column.fields:
            entry += [column.computed and self._recipe(column.computed), [self._column(one) for one in column.fields]]
        return entry

    def _recipe(self, recipe: Recipe) -> list[Any]:
        refs = self._refs(tuple((way.node, way.column) for way in recipe.ways))
        ways = [(ref, way.field, _KINDS_OF_WAY.index(way[3:])) for ref, way in zip(refs, recipe.ways, strict=True)]
        steps = [(line, *map(self.text, (text, file, *rest))) for text, file, line, *rest in recipe.steps]
        return [ways, steps, recipe.digest]

    def _condition(self, condition: Condition) -> list[Any]:
        how, text, columns, file, line, digest, parts = condition
        read = [(*self._refs(((node, column),)), path) for node, column, path in parts]
        return [how, self.text(text), self._refs(columns), self.text(file), line, digest, *read]


class _Reader:
    def __init__(self, texts: list[Any], refs: list[tuple[int, str]]) -> None:
        self._texts = texts
        self._ref = [(texts[node], column) for node, column in refs].__getitem__

    def node(self, entry: dict[str, Any]) -> Node:
        entry["kind"] = Kind(entry["kind"])
        entry["columns"] = tuple(map(self._column, entry["columns"]))
        entry["inputs"] = tuple(map(self._texts.__getitem__, entry["inputs"]))
        entry["uses"] = tuple(map(self._ref, entry["uses"]))
        entry["conditions"] = tuple(map(self._condition, entry["conditions"]))
        for name in _RESTORERS.keys() & entry:
            entry[name] = _RESTORERS[name](entry[name])
        return Node(**entry)

    def _column(self, entry: list[Any]) -> NodeColumn:
        name, type_, inputs, *rest = entry
        computed, members = (rest[0] and self._recipe(*rest[0]), tuple(map(self._column, rest[1]))) if rest else _COPY
        return _record(NodeColumn, (name, type_, tuple(map(self._ref, inputs)), computed, members))

    def _recipe(self, ways: list[Any], steps: list[Any], digest: int | None) -> Recipe:
        texts = self._texts
        return Recipe(
            tuple([_record(Way, (*self._ref(ref), path, *_KINDS_OF_WAY[kind])) for ref, path, kind in ways]),
            tuple(
                [
                    _record(Step, (texts[text], texts[file], line, texts[language], texts[alias]))
                    for line, text, file, language, alias in steps
                ]
            ),
            digest,
        )

    def _condition(self, entry: list[Any]) -> Condition:
        how, text, columns, file, line, digest, *read = entry
        refs = tuple(map(self._ref, columns))
        parts = tuple([_record(Part, (*self._ref(ref), path)) for ref, path in read]) if read else ()
        return _record(Condition, (Effect(how), self._texts[text], refs, self._texts[file], line, digest, parts))


def _pairs(entries: list[list[Any]]) -> tuple[tuple[Any, ...], ...]:
    return tuple(map(tuple, entries))


_COPY = None, ()
_RESTORERS: dict[str, Any] = {
    "wildcards": TypeAdapter(tuple[Wildcard, ...]).validate_python,
    "expects": tuple,
    "assumed": tuple,
    "places": _pairs,
    "table": TableName._make,
    "broker": Broker._make,
    "sought": TableName._make,
    "join_keys": _pairs,
    "deciding": _pairs,
    "displayed": TypeAdapter(tuple[Way, ...]).validate_python,
    "embeds": tuple,
}


def _without_recipes(document: dict[str, Any]) -> Fragment:
    """Loads what 0.2.0 stored. It did not record how a column is computed, so none of its columns counts as a copy."""
    for node in (*document["nodes"], *document["externals"]):
        node["columns"] = [[*column, Recipe() if column[2] else None] for column in node["columns"]]
    return _RELEASED_FORM.validate_python(document)
