"""One line of `doctor`."""

from typing import NamedTuple


class Check(NamedTuple):
    title: str
    detail: str
    passed: bool
    required: bool = True
    """False where hexdlt can do without, though less well."""
