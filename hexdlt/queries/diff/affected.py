"""Follows changed values and rows downstream, to every dataset and cell that still runs but gives other numbers."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from hexdlt.model.display import display_name
from hexdlt.model.graph import Kind, Node
from hexdlt.model.recipes import Effect, Part, dotted
from hexdlt.queries.diff.changes import Difference, order_matters
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.reach import COPY, Reach, arrivals, part_names
from hexdlt.queries.results import Affected

_MAX_NAMED = 3


@dataclass(slots=True)
class _Effect:
    values: Reach = field(default_factory=Reach)
    rows: bool = False
    because: str = ""
    """What the node reads that is affected, or nothing if the difference is its own."""

    @property
    def size(self) -> int:
        return self.values.size + self.rows


def affected(
    differences: Sequence[tuple[Difference, Collection[int]]], old: Version, new: Version, broken: Collection[str]
) -> Iterator[Affected]:
    """Yields the affected nodes that both versions have, each after one that it is reached through.

    Args:
        differences: Each with the positions of the listed changes that it is, or follows from.
        old: The version before the change.
        new: The version after it.
        broken: The ids of the nodes that cannot run, and so give no numbers.
    """
    reached: dict[str, list[tuple[_Effect, Collection[int]]]] = {}
    edited = {one.change.id for one, _ in differences if one.effect and one.is_listed}
    for difference, causes in differences:
        if difference.effect and difference.change.id not in broken:
            for key, effect in _spread(difference, new, broken).items():
                reached.setdefault(key, []).append((effect, causes))
    for key, found in reached.items():
        node, effects = new.nodes[key], [effect for effect, _ in found]
        if key in old.index.source_of and node.kind is not Kind.TEMPORARY:
            columns = list(dict.fromkeys(dotted(*part) for one in effects for part in part_names(node, one.values)))
            first = min(effects, key=lambda one: (not one.rows, bool(one.because)))
            what = "Its rows change" if first.rows else f"The values of {_some(columns)} change"
            yield Affected(
                **new.index.describe(node),
                reason=f"{what}, since it reads {first.because}." if first.because else f"{what}.",
                direct=key in edited,
                causes=sorted({cause for _, causes in found for cause in causes}),
                effect="rows" if first.rows else "values",
                columns=columns,
            )


def _spread(difference: Difference, new: Version, broken: Collection[str]) -> dict[str, _Effect]:
    start = new.nodes[difference.change.id]
    effects = {start.id: _Effect(rows=difference.effect == "rows")}
    if difference.change.column:
        effects[start.id].values.add(*new.split(start.id, difference.change.column), COPY)
    pending = deque([start])
    while pending:
        source = pending.popleft()
        for reader in new.index.readers.get(source.id, ()):
            if reader.kind is not Kind.PROJECT and reader.id not in broken:
                effect = effects.get(reader.id) or _Effect(because=display_name(source))
                before = effect.size
                _pass_on(source, effects[source.id], reader, effect)
                if effect.size > before:
                    effects[reader.id] = effect
                    pending.append(reader)
    return effects


def _pass_on(source: Node, cause: _Effect, reader: Node, effect: _Effect) -> None:
    changed = {(source.id, name) for name in cause.values.columns}
    fed = [one for one in reader.columns if not changed.isdisjoint(one.inputs)]
    reached = [(one.name, path) for one in fed for path, _ in arrivals(one, source.id, cause.values)]
    # A `*` over a table that is not all known passes on columns that the reader does not list.
    listed = {one.name.lower() for one in reader.columns} if reader.wildcards else ()
    for wildcard in reader.wildcards:
        held = (name for name in cause.values.columns if wildcard.may_hold(name.lower()) and name.lower() not in listed)
        reached += ((name, "") for name in held if source.id in wildcard.nodes)
        reached += [("*", "")] * (not changed.isdisjoint(wildcard.inputs))
    for name, path in reached:
        effect.values.add(name, path, COPY)
    is_tested = any(part.node == source.id and cause.values.touches(part) for part in _deciding(reader) if changed)
    effect.rows |= cause.rows or is_tested


def _deciding(node: Node) -> Iterator[Part]:
    for condition in node.conditions:
        if condition.how is not Effect.SORT or order_matters(node):
            yield from condition.parts
    yield from (Part(*ref) for ref in node.deciding if ref not in node.join_keys)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
