"""The result of one check, which `doctor` prints as one line."""

from typing import NamedTuple


class Check(NamedTuple):
    title: str
    detail: str
    passed: bool
    required: bool = True
    """False if hexdlt still works when this check fails, though less well."""
