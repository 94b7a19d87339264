"""The titles, descriptions, labels and owners that hexdlt sets, and that people may take over."""

import copy
import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hexdlt.exporters.openmetadata.curation import own_items
from hexdlt.exporters.openmetadata.ledger import EntityRecord
from hexdlt.exporters.openmetadata.marks import checksum
from hexdlt.exporters.openmetadata.wanted import Entity, Json

TITLE, DESCRIPTION, OWNER = "displayName", "description", "owner"

_NOT_OURS = "...."


class Text(NamedTuple):
    """One title, description, label or owner: the value that we want, and the value that the server has."""

    key: str
    pointer: str
    wanted: str
    stored: str

    @property
    def is_label(self) -> bool:
        return self.pointer.endswith(TITLE)

    @property
    def is_current(self) -> bool:
        return _as_read(self.wanted) == _as_read(self.stored)

    def operation(self) -> Json:
        return {"path": self.pointer} | ({"op": "add", "value": self.wanted} if self.wanted else {"op": "remove"})

    def applied_to(self, entity: Json) -> Json:
        holder: Any = (result := copy.deepcopy(entity))
        *steps, key = self.pointer.split("/")[1:]
        for step in steps:
            holder = holder[int(step) if step.isdigit() else step]
        holder[key] = self.wanted
        return result

    def is_ours(self, record: EntityRecord) -> bool:
        """Whether we may change the text: it is empty, or it is a value that we wrote and no person has edited."""
        ours = record.texts.get(self.key, ())
        was_cleaned = self.key in record.unread and _plain(self.stored) in map(_plain, ours)
        return not self.stored or self.stored in ours or was_cleaned

    def is_due(self, record: EntityRecord) -> bool:
        """Whether to write the text. A value that the server has already refused or cleaned is not sent again."""
        was_tried = record.attempts.get(self.key) == (self.wanted, self.stored)
        return not (self.is_current or was_tried) and self.is_ours(record)

    def claim(self, record: EntityRecord) -> None:
        value = self.stored if self.is_current else self.wanted
        if value and value not in record.texts.get(self.key, ()):
            record.texts.setdefault(self.key, []).append(value)
            record.unread = sorted({*record.unread, self.key})


def label_key(path: str) -> str:
    return f"column {path}"


def texts_of(entity: Entity, stored: Json) -> Iterator[Text]:
    values = marked_texts(stored)
    yield Text(TITLE, f"/{TITLE}", entity.title, values[TITLE])
    yield Text(DESCRIPTION, f"/{DESCRIPTION}", entity.description or "", values[DESCRIPTION])
    labels = {column["name"].lower(): column[TITLE] for column in entity.columns}
    for position, column in enumerate(stored.get("columns") or ()):
        if label := labels.get(path := column["name"].lower()):
            yield Text(label_key(path), f"/columns/{position}/{TITLE}", label, column.get(TITLE) or "")


def owner_of(stored: Json, wanted_id: str) -> Text:
    return Text(OWNER, "/owners", wanted_id, marked_texts(stored)[OWNER])


def marked_texts(stored: Json) -> dict[str, str]:
    """Returns the entity's texts that a mark has checksums of, in the mark's order."""
    owners = " ".join(owner["id"] for owner in own_items(stored.get("owners")))
    return {TITLE: stored.get(TITLE) or "", DESCRIPTION: stored.get(DESCRIPTION) or "", OWNER: owners}


def text_checksum(text: str, is_ours: bool = True) -> str:
    return checksum(_as_read(text)) if is_ours else _NOT_OURS


def _as_read(text: str) -> str:
    """Normalizes a text to what a reader sees, since the server stores `a = b` as `a &#61; b`.

    `&lt;` and `&gt;` stay escaped, because `&lt;b&gt;` is text where `<b>` is markup.
    """
    return html.unescape(re.sub("&(?=[lg]t;)", "&amp;", text)).strip()


def _plain(text: str) -> str:
    """Strips markup for comparison. The server cleans descriptions, so they may not read back as they were sent."""
    return re.sub(r"(?s)<script.*?</script>|<[^<>]*>", "", html.unescape(text)).strip()
