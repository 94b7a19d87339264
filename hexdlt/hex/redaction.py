"""Removes an export's secrets, in environment variables and in code, leaving every other line where it is."""

import json
import re
from collections.abc import Iterable, Iterator

import yaml

from hexdlt.errors import SourceError
from hexdlt.findings import Code
from hexdlt.text.masking import mask_secrets

_HOLDERS = frozenset({"envVars", "secrets"})
# One pattern for each, as a pattern that begins with a fixed word is searched for much faster.
_FILLED = [re.compile(rf"""{key}\b(?!["']?: \[\][ \t]*(?:\n|$))""") for key in sorted(_HOLDERS)]
_NOT_SECRET = frozenset({"name", "id", "secretId"})
_TRAILING_COMMENT = re.compile(r"[ \t]+#.*")
_ANCHOR = re.compile(r"(?:!\S*\s+)?(&\S+\s)")
_UNCLEAR = "The export's secrets cannot be told from the rest."


def redact(text: str) -> str:
    """`text` must be valid YAML."""
    if not any(pattern.search(text) for pattern in _FILLED):
        return text
    try:
        spans = sorted(set(_secret_spans(text)))
    except yaml.YAMLError:
        raise SourceError(Code.UNREADABLE_FILE, _UNCLEAR) from None
    pieces, done = [], 0
    for start, end in spans:
        value = text[start:end]
        anchor = _ANCHOR.match(value)
        pieces += [text[done:start], anchor[1].rstrip() + " " if anchor else "", '""', "\n" * value.count("\n")]
        # A block scalar ends where the next line's indentation does.
        pieces.append(value[len(value.rstrip(" ")) :] if "\n" in value else "")
        comment = None if value.rstrip(" ").endswith("\n") else _TRAILING_COMMENT.match(text, end)
        done = comment.end() if comment else end
    return "".join([*pieces, text[done:]])


def mask_sources(text: str, sources: Iterable[tuple[str, str]]) -> str:
    """`sources` are the export's cells of code, each with its language."""
    masks = {source: masked for source, language in sources if (masked := mask_secrets(source, language)) != source}
    pieces, done = [], 0
    try:
        scalars = [e for e in (yaml.parse(text, yaml.CSafeLoader) if masks else ()) if isinstance(e, yaml.ScalarEvent)]
    except yaml.YAMLError:
        raise SourceError(Code.UNREADABLE_FILE, _UNCLEAR) from None
    for event in (event for event in scalars if event.value in masks):
        start, end = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
        written = text[start:end]
        if event.style == "|":
            header, *lines = written.split("\n")
            pairs = zip(lines, event.value.split("\n"), masks[event.value].split("\n"), strict=False)
            changed = [line.removesuffix(old) + new for line, old, new in pairs]
            written = "\n".join([header, *changed, *lines[len(changed) :]])
        else:
            written = json.dumps(masks[event.value], ensure_ascii=False) + "\n" * written.count("\n")
        pieces += [text[done:start], written]
        done = end
    return "".join([*pieces, text[done:]])


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Reads events, not values: they carry positions, and nesting costs them no stack."""
    # One entry for each open collection: the key that awaits its value, or the place of the next key.
    keys: list[str | None] = []
    in_mapping: list[bool] = []
    values: list[tuple[int, int]] = []
    anchored: dict[str, list[tuple[int, int]]] = {}
    open_anchors: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            keys.append(None)
            in_mapping.append(isinstance(event, yaml.MappingStartEvent))
            open_anchors.append((event.anchor, len(values)))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            del keys[-1], in_mapping[-1]
            anchor, first = open_anchors.pop()
            if anchor:
                anchored[anchor] = values[first:]
        elif not isinstance(event, yaml.NodeEvent):
            continue
        elif keys and in_mapping[-1] and keys[-1] is None:
            keys[-1] = getattr(event, "value", "")
            continue
        elif keys and keys[-1] not in _NOT_SECRET:
            if isinstance(event, yaml.ScalarEvent):
                spans = [(event.start_mark.index, event.end_mark.index)] if event.value else []  # type: ignore[union-attr]
                values += spans
                if event.anchor:
                    anchored[event.anchor] = spans
            else:
                spans = anchored.get(event.anchor or "", [])
            if not _HOLDERS.isdisjoint(keys):
                yield from spans
        if keys:
            keys[-1] = None
