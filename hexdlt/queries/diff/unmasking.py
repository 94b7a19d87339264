"""Finds where personal data is newly legible: the columns that lose a mask, and the apps that show it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hexdlt.model.recipes import How, Part, dotted
from hexdlt.queries.diff.versions import Version
from hexdlt.queries.flows import Flows, is_legible
from hexdlt.queries.personal import Mark, full_name, matching, starts
from hexdlt.queries.reach import Reach
from hexdlt.queries.results import Change, Exposure


class Unmasking:
    """Compares how personal data arrives in two versions.

    Args:
        old: The version before the change.
        new: The version after it.
        patterns: `sensitive.columns`. Without any, what the old version hashed or encrypted counts as personal.
    """

    def __init__(self, old: Version, new: Version, patterns: Mapping[str, Sequence[str]]) -> None:
        self._old, self._new, self._is_named = old, new, bool(patterns)
        hidden = sorted(() if patterns else _hidden_in(old))
        self._old_labels, self._was = _followed(old, patterns, hidden)
        self._labels, self._now = _followed(new, patterns, hidden)

    def changes(self, changes: Sequence[Change]) -> Iterator[Change]:
        """Yields an `unmasked` beside each change of a formula that makes personal data legible."""
        for change in changes:
            if change.change in ("recomputed", "rederived") and change.column:
                part = Part(change.id, *self._new.split(change.id, change.column))
                if any(self._newly_legible(part.node, part)):
                    old, new = ("; ".join(one.text for one in steps) for steps in (change.old_steps, change.new_steps))
                    yield replace(change, change="unmasked", old=old or None, new=new or None)

    def exposures(self, broken: Mapping[str, str]) -> Iterator[Exposure]:
        shown = {key for reached in self._now.values() for key in reached if self._new.nodes[key].in_app}
        for node in (self._new.nodes[key] for key in sorted(shown.difference(broken))):
            for source, column in self._newly_legible(node.id, None):
                name = full_name(source, self._new.index)
                yield Exposure(**self._new.index.describe(node), column=column, source=name, label=self._labels[source])

    def _newly_legible(self, key: str, part: Part | None) -> Iterator[tuple[Part, str]]:
        """Yields each source that is legible in the node, or in a part of it, with the column that holds it."""
        # A label stands for its sources, so that moving or renaming a source exposes nothing.
        was = {
            self._old_labels[source] or source: True
            for source, reached in self._was.items()
            if any(_legible(reached.get(key), part))
        }
        for source, reached in self._now.items():
            was_hidden = self._is_named or key in self._was.get(source, ())
            if was_hidden and (self._labels[source] or source) not in was:
                yield from ((source, column) for column in dict.fromkeys(_legible(reached.get(key), part)))


def _followed(
    version: Version, patterns: Mapping[str, Sequence[str]], hidden: Sequence[Part]
) -> tuple[dict[Part, str | None], dict[Part, dict[str, Reach]]]:
    """Returns the label of each column in which personal data starts, and what each reaches by node id."""
    flows = Flows(version.index)
    marks = [*matching(version.index, patterns)[0], *(Mark(one, "", "") for one in hidden if one.node in version.nodes)]
    labels = {part: own[0].label or None for part, own in starts(marks, flows).items()}
    return labels, {part: flows.of(part).reached for part in labels}


def _legible(reach: Reach | None, part: Part | None) -> Iterator[str]:
    if reach and part:
        yield from (part.name for _, routes in reach.within(part) if any(map(is_legible, routes)))
    elif reach:
        yield from (dotted(column, path) for column, path, route in reach if is_legible(route))


def _hidden_in(version: Version) -> set[Part]:
    """Returns the columns that some formula masks row by row. A count masks too, but shows no intent to hide."""
    columns = [column for node in version.nodes.values() for column in node.columns if column.computed]
    return {way.part for one in columns for way in one.recipe.ways if way.masked and way.how is How.TRANSFORMATION}
