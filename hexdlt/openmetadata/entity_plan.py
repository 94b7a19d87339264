"""Works out the PUT and the PATCHes that bring one entity to what is wanted, and leave what people set.

A PUT with a person's token erases whatever it leaves out, and one with a bot's cannot change a text. So the
PUT carries every text as it stands and changes only structure, and texts of our own are changed by PATCH.
"""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hexdlt.openmetadata.column_plan import ColumnMerge, same_structure, sendable_tags
from hexdlt.openmetadata.ledger import EntityRecord
from hexdlt.openmetadata.mapping import CLASSIFICATION
from hexdlt.openmetadata.names import fqn
from hexdlt.openmetadata.wanted import CHART, DASHBOARD, PIPELINE, Entity, Json, Publication
from hexdlt.text.keys import content_hash

SIGNATURE = "hexdlt"
"""Begins each `sourceHash` that we write, so that another connector's writes stand out."""

_OF_PIPELINES = ("scheduleInterval", "concurrency", "pipelineLocation", "startDate", "state")
_CARRIED = ("extension", "lifeCycle", "project", "dataModelType", "dashboardType", *_OF_PIPELINES)
_LINKED = ("dataProducts", "domains")


class Text(NamedTuple):
    """A description or a label."""

    key: str
    pointer: str
    wanted: str
    stored: str

    @property
    def is_label(self) -> bool:
        return self.pointer.endswith("displayName")

    def operation(self) -> Json:
        return (
            {"op": "add", "path": self.pointer, "value": self.wanted}
            if self.wanted
            else {"op": "remove", "path": self.pointer}
        )


def written_by_another(stored: Json) -> bool:
    return not (stored.get("sourceHash") or SIGNATURE).startswith(SIGNATURE)


def tag_names(entity: Entity) -> list[str]:
    return [fqn(CLASSIFICATION, name) for name in entity.tags]


def plan_put(
    entity: Entity, stored: Json | None, record: EntityRecord, publication: Publication, owner_id: str | None
) -> Json | None:
    """The body to PUT, or None if there is no need. What it adds is entered in `record`."""
    present = stored or {}
    body: Json = {"name": entity.name, "service": entity.service}
    body |= {"displayName": present.get("displayName") or entity.title}
    body |= {"description": present.get("description") or entity.description}
    body |= {key: present.get(key) for key in _CARRIED} | {key: _live_names(present, key) or None for key in _LINKED}
    facts = {key: present.get(key) if value is None else value or None for key, value in entity.facts.items()}
    differs = (
        stored is None
        or bool(stored.get("deleted"))
        or any((present.get(key) or None) != value for key, value in facts.items())
    )
    body |= facts

    tags = sendable_tags(present)
    missing = [name for name in tag_names(entity) if name not in {tag["tagFQN"] for tag in tags}]
    record.tags = sorted({*record.tags, *missing})
    tags += [
        {"tagFQN": name, "source": "Classification", "labelType": "Automated", "state": "Confirmed"} for name in missing
    ]
    body["tags"] = tags or None

    owners = " ".join(owner["id"] for owner in present.get("owners") or () if not owner.get("inherited"))
    if owner_id and _may_change(Text("owner", "", owner_id, owners), record):
        body["owners"] = [{"id": owner_id, "type": "user"}]
        _claim("owner", owner_id, record)
    if entity.kind == DASHBOARD:
        linked = _live_names(present, "dataModels")
        own = fqn(entity.service, "model", entity.name)
        models = [name for name in linked if name != own] + ([entity.model] if entity.model else [])
        shown = _live_names(present, "charts")
        charts = list(dict.fromkeys(name for name in (*shown, *entity.charts) if name not in entity.former_charts))
        body |= {"dataModels": models, "charts": charts}
        differs |= set(models) != set(linked) or set(charts) != set(shown)
    elif entity.kind == CHART:
        body["dashboards"] = _live_names(present, "dashboards") or None
    elif entity.kind == PIPELINE:
        body["tasks"] = [_task(task) for task in present.get("tasks") or ()]
    else:
        body["columns"] = ColumnMerge(entity, present.get("columns") or [], record, publication).columns()
        differs |= not same_structure(body["columns"], present.get("columns"))
    if not (differs or missing or "owners" in body):
        return None
    record.certification = present.get("certification") or record.certification
    for text in texts_of(entity, body):
        if text.stored == text.wanted:
            _claim(text.key, text.wanted, record)
    body = {key: value for key, value in body.items() if value is not None}
    # The server saves a change of column order only if this changes.
    hashes = [
        SIGNATURE + content_hash(salt + json.dumps(body, sort_keys=True))[len(SIGNATURE) :] for salt in ("", "again")
    ]
    return body | {"sourceHash": hashes[hashes[0] == present.get("sourceHash")]}


def plan_texts(entity: Entity, stored: Json, record: EntityRecord) -> list[Text]:
    """The texts of ours that are out of date. The new values are entered in `record`."""
    texts = list(texts_of(entity, stored))
    due = [text for text in texts if _may_change(text, record)]
    for text in texts:
        if text in due or text.stored == text.wanted:
            _claim(text.key, text.wanted, record)
    return due


def plan_tags(entity: Entity, stored: Json, record: EntityRecord) -> Json | None:
    """The operation that drops our stale tags. It names no position, so it is safe to send twice."""
    stale = set(record.tags) - set(tag_names(entity))
    kept = [tag for tag in sendable_tags(stored) if tag["tagFQN"] not in stale or tag.get("labelType") != "Automated"]
    return {"op": "add", "path": "/tags", "value": kept} if len(kept) < len(sendable_tags(stored)) else None


def texts_of(entity: Entity, stored: Json) -> Iterator[Text]:
    yield Text("displayName", "/displayName", entity.title, stored.get("displayName") or "")
    yield Text("description", "/description", entity.description or "", stored.get("description") or "")
    labels = {column["name"].lower(): column["displayName"] for column in entity.columns or ()}
    for position, column in enumerate(stored.get("columns") or ()):
        if label := labels.get(key := column["name"].lower()):
            yield Text(f"column {key}", f"/columns/{position}/displayName", label, column.get("displayName") or "")


def is_ours(text: Text, record: EntityRecord) -> bool:
    ours = record.texts.get(text.key, ())
    was_cleaned = text.key in record.unread and _plain(text.stored) in map(_plain, ours)
    return not text.stored or text.stored in ours or was_cleaned


def _may_change(text: Text, record: EntityRecord) -> bool:
    is_settled = text.wanted == text.stored or record.attempts.get(text.key) == (text.wanted, text.stored)
    return not is_settled and is_ours(text, record)


def _claim(key: str, value: str, record: EntityRecord) -> None:
    if value and value not in record.texts.get(key, ()):
        record.texts.setdefault(key, []).append(value)
        record.unread = sorted({*record.unread, key})


def _plain(text: str) -> str:
    """The server cleans HTML out of descriptions, so they do not read back as they were sent."""
    return re.sub(r"(?s)<script.*?</script>|<[^<>]*>", "", html.unescape(text)).strip()


def _live_names(stored: Json, key: str) -> list[str]:
    references = stored.get(key) or ()
    return [one["fullyQualifiedName"] for one in references if not one.get("deleted") and not one.get("inherited")]


def _task(task: Json) -> Json:
    owners = [{"id": owner["id"], "type": owner["type"]} for owner in task.get("owners") or ()]
    carried = task | {"fullyQualifiedName": None, "tags": sendable_tags(task) or None, "owners": owners or None}
    return {key: value for key, value in carried.items() if value is not None}
