"""Loads YAML quickly, with errors that give a line and never quote the file."""

import re
from typing import Any

import ryaml

from hexdlt.errors import SourceError
from hexdlt.findings import Code

_MERGE_KEY = re.compile(r"<<\s*:")
_LINE = re.compile(r"at line (\d+)")


def load_yaml(text: str) -> Any:
    """The one document in `text`, or None if it is empty. Dates and words such as `no` stay text."""
    try:
        document = ryaml.loads(text)
    except (ryaml.InvalidYamlError, ValueError) as error:
        if "limit exceeded" in str(error):
            line = _LINE.search(str(error))
            message = "The YAML nests too deeply or repeats its aliases too often."
            raise SourceError(Code.TOO_LARGE, message, int(line[1]) if line else None) from None
    else:
        if "<<" not in text or not _MERGE_KEY.search(text):
            return document
    # ryaml is five times faster, but knows no merge keys, refuses repeated keys and quotes values in errors.
    from hexdlt.text.lenient_yaml import load_leniently

    return load_leniently(text)


def mapping(value: object) -> dict[Any, Any]:
    """`value` if it is a mapping, else an empty one: real files leave out keys and set them to null."""
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def scalar(value: object) -> str | None:
    """A scalar as text, or None for anything else."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None
