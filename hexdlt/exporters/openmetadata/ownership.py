"""Writes what the ledger knows of an entity into its mark, and reads it back into a ledger that has fallen behind."""

from hexdlt.exporters.openmetadata.curation import by_path
from hexdlt.exporters.openmetadata.ledger import EntityRecord
from hexdlt.exporters.openmetadata.marks import RETIRED, Mark, checksum, labels_in
from hexdlt.exporters.openmetadata.texts import TITLE, label_key, marked_texts, text_checksum
from hexdlt.exporters.openmetadata.wanted import CLASSIFICATION, Json


def mark_for(state: Json, record: EntityRecord, store: str, revision: str, retires: bool = False) -> Mark:
    """Builds the mark for an entity that is about to be written.

    Args:
        state: The entity as it will be after the write, but with its old `sourceHash`.
        record: Says which of the entity's texts, parts and tags are ours.
        store: This store's id.
        revision: Three characters that stand for the wanted content.
        retires: Whether the entity is about to be deleted.
    """
    former = Mark.of(state)
    turn = "+" if former and former.state == "-" else "-"
    title, description, owner = (
        text_checksum(text, text in record.texts.get(key, ())) for key, text in marked_texts(state).items()
    )
    parts = _checksum(_candidates(state) - set(foreign_parts(state, record)))
    return Mark(RETIRED if retires else turn, store, title, description, owner, parts, revision)


def foreign_parts(stored: Json, record: EntityRecord) -> list[str]:
    """Returns the entity's parts and tags that look like hexdlt's, but that the record does not list as ours."""
    return sorted(_candidates(stored) - {*record.columns, *record.tags})


def is_behind(record: EntityRecord, stored: Json) -> bool:
    """Whether the entity carries a mark that the record does not know, as it does after a store is restored."""
    known = (record.source_hash, record.pending and record.pending.source_hash)
    return Mark.of(stored) is not None and stored["sourceHash"] not in known


def adopt_marked(record: EntityRecord, stored: Json, store: str) -> None:
    """Updates a record that has fallen behind, by taking as ours all that the entity's mark vouches for."""
    if (mark := Mark.of(stored)) is None:
        return
    record.retired, record.retirement_arrived = mark.state == RETIRED, False
    vouched = (mark.title, mark.description, mark.owner)
    for (key, text), expected in zip(marked_texts(stored).items(), vouched, strict=True):
        record.texts[key] = [text] if text_checksum(text) == expected else []
    labels = labels_in(stored.get("sql"))
    for column in stored.get("columns") or ():
        if labels.get(column["name"]) == " ".join((column.get(TITLE) or "").split()):
            record.texts[label_key(column["name"].lower())] = [column.get(TITLE) or ""]
    parts = _candidates(stored) - set(record.foreign)
    if mark.store != store or mark.parts != _checksum(parts):
        parts &= {*record.columns, *record.tags}
    # The columns' present origins are not known, and an outdated origin could make a column look renamed.
    record.columns = dict.fromkeys(sorted(parts & by_path(stored).keys()), "")
    record.tags, record.renames = sorted(parts - record.columns.keys()), {}


def _candidates(stored: Json) -> set[str]:
    """Returns the parts and tags of the sort that hexdlt writes. An output column's nested fields are not listed."""
    automated = (tag["tagFQN"] for tag in stored.get("tags") or () if tag.get("labelType") == "Automated")
    tags = {name for name in automated if name.startswith(f"{CLASSIFICATION}.")}
    return tags | {path for path in by_path(stored) if path.count("\n") < 2}


def _checksum(parts: set[str]) -> str:
    return checksum("\0".join(sorted(parts)))
