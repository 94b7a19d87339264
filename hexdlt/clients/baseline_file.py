"""Reads and writes the baseline file, which lists the faults that a team has accepted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import get_args

import yaml

from hexdlt.model.errors import SettingsError
from hexdlt.queries.results import FaultKind, KnownFault
from hexdlt.settings import load_document

FORMAT = 1
_HEADER = """\
# The faults that `hexdlt check` accepts. `hexdlt check --update-baseline` writes this file.
# It keeps an entry's `note`, and no comment.
"""
_KEYS = [one.name for one in fields(KnownFault)]


def read_baseline(file: Path) -> list[KnownFault]:
    """Raises `SettingsError` with the cause if the file cannot be used."""
    if not file.exists():
        raise SettingsError(
            f"The baseline {file} does not exist. To write it, run hexdlt check with --update-baseline."
        )
    document = load_document(file)
    if not isinstance(document, dict) or document.keys() != {"format", "faults"}:
        raise SettingsError(f"{file}: This is not a baseline, which has the keys format and faults, and no others.")
    if str(document["format"]) != str(FORMAT):
        raise SettingsError(f"{file}: This version of hexdlt reads only baselines of format {FORMAT}.")
    if not isinstance(entries := document["faults"], list | None):
        raise SettingsError(f"{file}: faults must be a list.")
    return [_entry(one, f"{file}: Entry {number} of faults") for number, one in enumerate(entries or (), 1)]


def _entry(entry: object, where: str) -> KnownFault:
    if not isinstance(entry, dict) or not (entry.get("id") and entry.get("fault")):
        raise SettingsError(f"{where} needs the keys id and fault.")
    for key, value in entry.items():
        if key not in _KEYS:
            raise SettingsError(f"{where} has the unknown key {key}. Known: {', '.join(_KEYS)}.")
        if not isinstance(value, str | None):
            raise SettingsError(f"{where} needs text for {key}. Put it in quotes.")
    if entry["fault"] not in get_args(FaultKind):
        raise SettingsError(f"{where} has a fault that is none of {', '.join(get_args(FaultKind))}.")
    return KnownFault(**entry)


def write_baseline(file: Path, entries: Sequence[KnownFault]) -> None:
    """Replaces the file in one step, so that a failed write leaves it as it was."""
    faults = [{key: value for key, value in vars(one).items() if value is not None} for one in entries]
    text = yaml.safe_dump({"format": FORMAT, "faults": faults}, sort_keys=False, allow_unicode=True, width=1000)
    target = file.resolve()
    draft = target.with_name(f".{target.name}.new")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(_HEADER + text, encoding="utf-8", newline="\n")
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise SettingsError(f"{file} cannot be written: {error.strerror}.") from None
