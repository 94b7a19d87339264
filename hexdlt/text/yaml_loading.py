"""Loads YAML quickly, with errors that give a line and never quote the file."""

import re
from typing import Any

import ryaml

from hexdlt.errors import SourceError
from hexdlt.findings import Code

MAX_VALUES = 2_000_000
MAX_DEPTH = 128

_AFFORDABLE_STEPS = 1_000_000_000
_MERGE_KEY = re.compile(r"<<\s*:")
# Copied from a web page, a key may have a no-break space after it, which makes the whole line one word.
_PASTED_KEY = re.compile(r"^([ -]*+[\w.-]++:)\xa0", re.MULTILINE)
_LINE = re.compile(r"at line (\d+)")


def load_yaml(text: str, unique_keys: bool = False) -> Any:
    """The one document in `text`, or None if it is empty. Dates and words such as `no` stay text."""
    if len(text) > MAX_VALUES and sum(map(text.count, "\n,[{")) > MAX_VALUES:
        raise SourceError(Code.TOO_LARGE, f"The YAML has more than {MAX_VALUES:,} lines and values. Split it up.")
    text = with_plain_keys(text)
    # Each token costs the fast loader a step for each open bracket, and it checks the depth only at the end.
    if len(text) * (text.count("[") + text.count("{")) > _AFFORDABLE_STEPS:
        from hexdlt.text.lenient_yaml import is_shallow, load_leniently

        if not is_shallow(text):
            return load_leniently(text, unique_keys)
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

    return load_leniently(text, unique_keys)


def with_plain_keys(text: str) -> str:
    """The text as `load_yaml` reads it. Nothing moves."""
    return _PASTED_KEY.sub(r"\1 ", text) if "\xa0" in text else text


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
