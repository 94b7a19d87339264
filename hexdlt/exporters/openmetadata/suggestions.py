"""Works out which tags to suggest on a data model's columns and which to take back, and notes people's answers."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from hexdlt.exporters.openmetadata.curation import by_path, own_items
from hexdlt.exporters.openmetadata.entity_names import valid_name
from hexdlt.exporters.openmetadata.ledger import EntityRecord, Suggestion
from hexdlt.exporters.openmetadata.marks import suggestion_reason
from hexdlt.exporters.openmetadata.wanted import Entity, Json
from hexdlt.model.names import split_name
from hexdlt.model.recipes import Part

_LABEL = {"source": "Classification", "labelType": "Propagated", "state": "Suggested"}


class Verdict(NamedTuple):
    """What is known of the personal data in one data model. With no tag, nothing is to be suggested."""

    tag: str | None = None
    personal: Collection[str] = ()
    """The paths of the columns and fields that hold it unmasked."""
    traced: Collection[str] = ()
    """The paths of those whose lineage is known well enough to tell that they do not."""

    @classmethod
    def of(
        cls, model: Entity, tag: str, personal: Mapping[str, Iterable[Part]], doubtful: Collection[str]
    ) -> "Verdict":
        """`personal` has the parts that hold personal data by node id, and `doubtful` the ids of ill-traced nodes."""
        known, paths = by_path({"columns": model.columns}), set()
        for part in (part for node_id in {key for key, _ in model.paths} for part in personal.get(node_id, ())):
            if path := model.paths.get(part[:2]):
                # A key of a JSON column has no place of its own, so its column takes the tag.
                for name in part.field.split(".") if part.field else ():
                    if (deeper := f"{path}\n{valid_name(name).lower()}") not in known:
                        break
                    path = deeper
                paths.add(path)
        sure = {path for (node_id, _), path in model.paths.items() if node_id not in doubtful}
        return cls(tag, paths, {path for path in known if "\n".join(path.split("\n")[:2]) in sure})

    def due(self, record: EntityRecord) -> list[Suggestion]:
        settled = {*record.suggested, *record.answered, *record.barred}
        return sorted({Suggestion(path, self.tag or "") for path in self.personal} - settled)

    def stale(self, record: EntityRecord) -> list[Suggestion]:
        return [
            one
            for one in record.suggested
            if one.tag != self.tag or (one.path in self.traced and one.path not in self.personal)
        ]


def take_stock(record: EntityRecord, stored: Json, store: str) -> None:
    """Records which of our suggestions stand on the server, and which of them people have confirmed or removed."""
    parts = by_path(stored)
    labels = ((Suggestion(path, one["tagFQN"]), one) for path, part in parts.items() for one in part.get("tags") or ())
    standing = {key for key, label in labels if _is_ours(label, store, key in record.suggested)}
    # What went with its column, or was erased by a write, is no person's answer.
    gone = (one for one in record.suggested if one not in standing and one.path in parts)
    record.answered = sorted({*record.answered, *(one for one in gone if one.path not in record.lost)})
    record.suggested = sorted(standing)


class SuggestionPlan:
    def __init__(self, verdict: Verdict, stored: Json, record: EntityRecord, is_exclusive: bool) -> None:
        """Compares the verdict with a data model on the server, and records the suggestions that may not be made.

        Args:
            verdict: Says where the tag belongs.
            stored: The data model, of which the record has taken stock.
            record: What the ledger knows of it.
            is_exclusive: Whether the tag may not be on a column beside another with the same parent.
        """
        self._parts = by_path(stored)
        self.stale = verdict.stale(record)
        self.new: list[Suggestion] = []
        self.unplaced: list[Suggestion] = []
        """The suggestions for columns that the server does not have."""
        for one in verdict.due(record):
            names = [label["tagFQN"] for label in self._kept(one.path)]
            if one.path not in self._parts:
                self.unplaced.append(one)
            elif one.tag in names:
                record.answered.append(one)
            elif is_exclusive and any(split_name(name)[:-1] == split_name(one.tag)[:-1] for name in names):
                record.barred.append(one)
            else:
                self.new.append(one)

    def kept(self) -> dict[str, list[Json]]:
        """Returns, for each column that changes, the tags that it keeps."""
        return {one.path: own_items(self._kept(one.path)) for one in (*self.stale, *self.new)}

    def tags(self, store: str) -> dict[str, list[Json]]:
        """Returns all the tags of each column that changes. Setting them whole makes a patch safe to send twice."""
        added = {one.path: [{"tagFQN": one.tag, **_LABEL, "reason": suggestion_reason(store)}] for one in self.new}
        return {path: kept + added.get(path, []) for path, kept in self.kept().items()}

    def _kept(self, path: str) -> list[Json]:
        labels = self._parts.get(path, {}).get("tags") or ()
        return [label for label in labels if (path, label["tagFQN"]) not in self.stale]


def _is_ours(label: Json, store: str, is_recorded: bool) -> bool:
    """A label that a person has confirmed is theirs. If the server has kept no reason, the ledger decides."""
    is_marked = label["reason"] == suggestion_reason(store) if label.get("reason") else is_recorded
    return is_marked and _LABEL.items() <= label.items()
