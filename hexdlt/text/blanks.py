"""Stand-ins for text that only a run could fill in.

A blank is a valid SQL word, so the statement around it still parses. It carries its own reason and
name, so whoever meets it in a table's name can say what is missing.
"""

import re
from enum import StrEnum

from hexdlt.findings import Code

MARK = "__hexdlt_"
_BLANK = re.compile(rf"{MARK}([pdv])((?:[0-9a-f]{{2}})*)__", re.IGNORECASE)


class Reason(StrEnum):
    UNSET = "p"
    """Raw text from a parameter that has no known value."""
    COMPUTED = "d"
    """Raw text that code computes."""
    BOUND = "v"
    """A bound value, which can never be a column."""


def blank(reason: Reason, name: str) -> str:
    return f"{MARK}{reason}{name.encode(errors='replace').hex()}__"


def has_blank(text: str) -> bool:
    return MARK in text and _BLANK.search(text) is not None


def is_bound_value(text: str) -> bool:
    match = _BLANK.fullmatch(text)
    return match is not None and match[1] == Reason.BOUND


def explain(text: str) -> tuple[Code, str]:
    """The finding for a name that holds a blank."""
    match = _BLANK.search(text)
    if match is None:
        raise ValueError(f"no blank in {text!r}")
    name = _name(match)
    if match[1].lower() == Reason.COMPUTED:
        return Code.DYNAMIC_CODE, f"A name depends on {name}, which only a run can tell. Write the name out."
    fix = "Set it in the pipeline's configuration or bundle target, or give the Hex input a default and use sqlsafe."
    return Code.UNRESOLVED_PARAMETER, f"A name depends on {name}, which has no known value. {fix}"


def readable(text: str) -> str:
    """Shows each blank as `{name}`."""
    return _BLANK.sub(lambda match: f"{{{_name(match)}}}", text)


def _name(match: re.Match[str]) -> str:
    return bytes.fromhex(match[2]).decode(errors="replace")
