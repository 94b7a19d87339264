"""Finds what changed in datasets and cells: their columns, how those are computed, and what decides their rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from hexdlt.languages.plots.layers import TABLE
from hexdlt.model.display import display_name
from hexdlt.model.graph import Kind, Node, NodeColumn
from hexdlt.model.recipes import Effect, dotted
from hexdlt.model.rows import Restricted
from hexdlt.queries.diff.anchors import Anchors
from hexdlt.queries.diff.formulas import (
    as_inputs,
    conditions_and_tables,
    formula_of,
    formula_of_conditions,
    listed,
    read_alike,
    what_differs,
)
from hexdlt.queries.diff.meaning import Meaning
from hexdlt.queries.diff.types import is_retyped, keeps_values
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.fields import fields_of
from hexdlt.queries.impact import is_partly_traced
from hexdlt.queries.results import Change, Expression
from hexdlt.queries.upstream import TableAncestry

_OF_LINEAGE = ("rederived", "recomputed", "refiltered", "repointed")
_OTHER_CODE, _OTHER_ROWS = "with other code behind it", "over other rows"
_PICK_COLUMNS = ("CHART", "CHARTV2", "EXPLORE", "MAP", "METRIC", "PIVOT")


class Difference(NamedTuple):
    change: Change
    effect: Literal["values", "rows"] | None = None
    is_listed: bool = True
    """False if it only follows from a change elsewhere, as when a reader's `SELECT DISTINCT *` gains a column."""


class Differences:
    """Compares the nodes that sources make, other than temporary datasets, which are seen through.

    Args:
        old: The version before the change.
        new: The version after it.
        own_ids: The ids of the compared sources, as opposed to their readers.
    """

    def __init__(self, old: Version, new: Version, own_ids: Collection[str]) -> None:
        self._old, self._new, self._own_ids = old, new, own_ids
        anchors = Anchors(old, new)
        self._was, self._now = Meaning(old, anchors), Meaning(new, anchors)
        self._row_by_row = Meaning(old, anchors, over_rows=False), Meaning(new, anchors, over_rows=False)

    def find(self, unseen: Collection[str], failing: Collection[str]) -> Iterator[Difference]:
        """`unseen` are the ids of the datasets whose names are no longer traced, and `failing` those that break."""
        old, new = self._old, self._new
        before, after = old.made_in(self._own_ids), new.made_in(self._own_ids)
        yield from map(Difference, self._come_and_gone(before, after, unseen))
        ancestry = TableAncestry(old.index.graph)
        for key in sorted(old.index.source_of.keys() & new.index.source_of.keys()):
            earlier, node = old.nodes[key], new.nodes[key]
            if node.kind in (Kind.TEMPORARY, Kind.PROJECT) or node.failed or earlier.failed:
                continue
            found = list(self._within(earlier, node))
            is_listed = bool(found) and key in before and key in after and self._is_edited(earlier, node)
            # A lost input is reported as a break or as unchecked. In a reader, what is traced may merely have shifted.
            if found and (
                key in failing
                or (unseen and any(one.id in unseen for one in ancestry.between(earlier)))
                or (not is_listed and (is_partly_traced(earlier, old.index) or is_partly_traced(node, new.index)))
            ):
                found = [one for one in found if one.change.change not in _OF_LINEAGE]
            yield from (one._replace(is_listed=is_listed) for one in found)

    def _is_edited(self, earlier: Node, node: Node) -> bool:
        """Whether a cell's project is edited. A published dataset's changes are listed wherever they come from."""
        return node.kind is not Kind.CELL or self._old.source_of(earlier) != self._new.source_of(node)

    def _come_and_gone(
        self, before: Mapping[str, Node], after: Mapping[str, Node], unseen: Collection[str]
    ) -> Iterator[Change]:
        def only_in(nodes: Mapping[str, Node], others: Mapping[str, Node]) -> list[Node]:
            kept = (node for key, node in nodes.items() if key not in others)
            return [one for one in kept if one.in_app or one.kind not in (Kind.CELL, Kind.TEMPORARY, Kind.PROJECT)]

        def content(meaning: Meaning, node: Node) -> object:
            made = (one for one in node.columns if one.name not in node.assumed)
            columns = frozenset((one.name.lower(), meaning.of_column(node, one).digest) for one in made)
            return (meaning.of_rows(node).facts, columns) if node.inputs and not node.failed else node.id

        gone, come = only_in(before, after), only_in(after, before)
        new_names = _renames(
            {display_name(node): content(self._was, node) for node in gone if come},
            {display_name(node): content(self._now, node) for node in come if gone},
        )
        old_names = {name: old for old, name in new_names.items()}
        for node in gone:
            kind = "untraced" if node.id in unseen else "removed"
            change = self._change(kind, node, None, renamed_to=new_names.get(display_name(node)))
            yield replace(change, renamed_to=None) if node.id in unseen else change
        yield from (self._change("added", None, one, renamed_from=old_names.get(display_name(one))) for one in come)

    def _within(self, earlier: Node, node: Node) -> Iterator[Difference]:
        if earlier.made_as and node.made_as and earlier.made_as != node.made_as:
            yield Difference(self._change("rekinded", earlier, node, old=earlier.made_as, new=node.made_as))
        rows = list(self._in_rows(earlier, node))
        names = {column.name.lower(): column.name for column in (*earlier.columns, *node.columns)}.values()
        pairs = {name: (self._old.find(node.id, name), self._new.find(node.id, name)) for name in names}
        pairs |= {name: (None, now) for name, (_, now) in pairs.items() if _is_unheard_of(name, self._old, node, now)}
        columns = list(self._in_columns(earlier, node, pairs, has_other_rows=any(one.effect for one in rows)))
        yield from columns
        yield from rows

    def _in_columns(
        self,
        earlier: Node,
        node: Node,
        pairs: Mapping[str, tuple[NodeColumn | None, NodeColumn | None]],
        has_other_rows: bool,
    ) -> Iterator[Difference]:
        gone = {name: was for name, (was, now) in pairs.items() if was and not now}
        come = {name: now for name, (was, now) in pairs.items() if now and not was}
        new_names = _renames(
            {name: self._was.of_column(earlier, one).digest for name, one in gone.items() if come},
            {name: self._now.of_column(node, one).digest for name, one in come.items() if gone},
        )
        old_names = {name: old for old, name in new_names.items()}
        for name, (was, now) in pairs.items():
            if was and now:
                yield from self._in_column(earlier, node, name, was, now, has_other_rows)
            elif was:
                place = {f"old_{key}": value for key, value in _place(was, earlier).items()}
                yield Difference(self._change("removed", earlier, node, name, renamed_to=new_names.get(name), **place))
            elif now:
                place = _place(now, node)
                change = self._change("added", earlier, node, name, renamed_from=old_names.get(name), **place)
                # A metric, a chart or a text that shows one column in place of another shows other numbers.
                replaces = _picks_columns(node) and name not in old_names and len(gone) > len(new_names)
                yield Difference(change, "values" if replaces else None)

    def _in_column(
        self, earlier: Node, node: Node, name: str, was: NodeColumn, now: NodeColumn, has_other_rows: bool
    ) -> Iterator[Difference]:
        if fields_of(was) and fields_of(now):
            ours, theirs = ({one.name.lower(): one for one in fields_of(side)} for side in (was, now))
            pairs = {dotted(name, one.name): (ours.get(key), theirs.get(key)) for key, one in (ours | theirs).items()}
            yield from self._in_columns(earlier, node, pairs, has_other_rows)
            return
        is_same = self._was.of_column(earlier, was).digest == self._now.of_column(node, now).digest
        if is_retyped(was.type, now.type):
            change = self._change("retyped", earlier, node, name, old=was.type, new=now.type, **_place(now, node))
            yield Difference(change, "values" if is_same and not keeps_values(was.type, now.type) else None)
        if is_same:
            return
        plain_was, plain_now = self._row_by_row
        is_moved = plain_was.of_column(earlier, was).digest == plain_now.of_column(node, now).digest
        if is_moved and has_other_rows:
            return
        old, new = formula_of(self._was, earlier, was), formula_of(self._now, node, now)
        is_rederived = {one.lower() for one in old.sources} != {one.lower() for one in new.sources}
        if is_rederived and read_alike(old, new):
            old, new = as_inputs(old, earlier), as_inputs(new, node)
        steps = what_differs(old, new, _OTHER_ROWS if is_moved else _OTHER_CODE)
        change = self._with_steps("recomputed", earlier, node, name, *steps)
        if is_rederived:
            lists = {"old": listed(old.sources, "no column"), "new": listed(new.sources, "no column")}
            change = replace(change, change="rederived", **lists)  # type: ignore[arg-type]
        yield Difference(change, "values")

    def _in_rows(self, earlier: Node, node: Node) -> Iterator[Difference]:
        was, now = self._was.of_rows(earlier), self._now.of_rows(node)
        if (was.facts, was.order) == (now.facts, now.order):
            return
        (ours, old_tables), (theirs, new_tables) = (
            conditions_and_tables(self._was, earlier),
            conditions_and_tables(self._now, node),
        )
        lost, gained = _only_in(ours, self._was, theirs, self._now), _only_in(theirs, self._now, ours, self._was)
        if is_repointed := {one.lower() for one in old_tables} != {one.lower() for one in new_tables}:
            lists = {"old": listed(old_tables, "no table"), "new": listed(new_tables, "no table")}
            yield Difference(self._change("repointed", earlier, node, **lists), "rows")
            if [one.condition.text for one in lost] == [one.condition.text for one in gained]:
                return
        plain_was, plain_now = self._row_by_row
        if [one.settings for one in lost] != [one.settings for one in gained]:
            note = "with another value or setting"
        else:
            note = _OTHER_CODE if _only_in(lost, plain_was, gained, plain_now) else _OTHER_ROWS
        if not (lost or gained or is_repointed):
            lost, gained = (
                _moved(ours, self._was, was.facts ^ now.facts),
                _moved(theirs, self._now, was.facts ^ now.facts),
            )
            note = "applied at another place"
        old, new = formula_of_conditions(self._was, lost), formula_of_conditions(self._now, gained)
        change = self._with_steps("refiltered", earlier, node, None, *what_differs(old, new, note))
        matters = was.facts != now.facts or order_matters(earlier) or order_matters(node)
        yield Difference(change, "rows" if matters else None)

    def _with_steps(
        self, kind: str, earlier: Node, node: Node, column: str | None, old: list[Expression], new: list[Expression]
    ) -> Change:
        texts = {side: "; ".join(step.text for step in steps) or None for side, steps in (("old", old), ("new", new))}
        change = self._change(kind, earlier, node, column, old_steps=old, new_steps=new, **texts)
        change = replace(change, file=new[0].file, line=new[0].line) if new and new[0].line else change
        return replace(change, old_file=old[0].file, old_line=old[0].line) if old and old[0].line else change

    def _change(
        self, kind: str, earlier: Node | None, node: Node | None, column: str | None = None, **details: Any
    ) -> Change:
        subject = node or earlier
        assert subject is not None
        made_in = (self._new if node else self._old).index.source_of[subject.id].title
        places = {"file": node and node.file, "line": node and node.line}
        places |= {"old_file": earlier and earlier.file, "old_line": earlier and earlier.line}
        given: dict[str, Any] = {"old": None, "new": None} | places | details
        return Change(display_name(subject), subject.id, kind, column, made_in=made_in, **given)


def _picks_columns(node: Node) -> bool:
    return node.cell_type in _PICK_COLUMNS or node.drawn_as not in (None, TABLE)


def _is_unheard_of(name: str, old: Version, node: Node, now: NodeColumn | None) -> bool:
    """Whether the new version makes the column, and nothing shows that a `*` of the old one held it.

    `SELECT *, a + b AS total` adds `total`, unless something reads that from `SELECT *` or it is made from a `total`.
    """
    key = name.lower()
    is_listed = any(column.name.lower() == key for column in old.nodes[node.id].columns)
    if now is None or is_listed or name in node.assumed:
        return False
    return all(source in old.nodes and old.lacks(source, read) for source, read in now.inputs if read.lower() == key)


def order_matters(node: Node) -> bool:
    """Whether a sort can change what readers get. A table's rows have no order, unless some are picked by it."""
    picks = any(one.how in (Effect.LIMIT, Effect.DISTINCT, Effect.GROUP_BY) for one in node.conditions)
    return picks or node.kind is not Kind.TABLE


def _only_in(
    conditions: Sequence[Restricted], meaning: Meaning, others: Sequence[Restricted], other: Meaning
) -> list[Restricted]:
    def facts(one: Restricted, of: Meaning) -> set[object]:
        kind = one.sides.kind if one.sides and one.sides.kind not in ("INNER", "CROSS") else ""
        return {(kind, fact) for fact in of.of_condition(one)}

    known = set().union(*(facts(one, other) for one in others))
    return [one for one in conditions if not facts(one, meaning) <= known]


def _moved(conditions: list[Restricted], meaning: Meaning, facts: frozenset[int]) -> list[Restricted]:
    """Returns the conditions that hold for the result in only one version, or all if there is none."""
    return [one for one in conditions if meaning.of_condition(one) & facts] or conditions


def _renames(gone: Mapping[str, object], come: Mapping[str, object]) -> dict[str, str]:
    """Pairs the names that hold the same, unless several could be meant."""
    alike: dict[object, tuple[list[str], list[str]]] = {}
    for side, names in enumerate((gone, come)):
        for name, content in names.items():
            alike.setdefault(content, ([], []))[side].append(name)
    return {olds[0]: news[0] for olds, news in alike.values() if len(olds) == len(news) == 1}


def _place(column: NodeColumn, node: Node) -> dict[str, Any]:
    last = next((step for step in reversed(column.recipe.steps) if step.line), node)
    return {"file": last.file, "line": last.line}
