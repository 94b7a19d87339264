"""Speaks to the runner. See https://docs.github.com/actions/reference/workflow-commands-for-github-actions."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from hexdlt_cli.terminal import write

Level: TypeAlias = Literal["error", "warning", "notice"]

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(
    level: Level, message: str, title: str = "hexdlt", file: str | None = None, line: int | None = None
) -> None:
    given = {"title": title, "file": file, "line": file and line}
    properties = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in given.items() if value)
    write(f"::{level} {properties}::{message.translate(_IN_MESSAGE)}\n")


def log(text: str) -> None:
    """Prints text in which the runner looks for no commands, since a cell may be called `::error::`."""
    token = secrets.token_hex(16)
    write(f"::stop-commands::{token}\n{text}\n::{token}::\n")


def set_outputs(file: Path, outputs: Mapping[str, object]) -> None:
    end = secrets.token_hex(16)
    append(file, "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def append(file: Path, text: str) -> None:
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)
