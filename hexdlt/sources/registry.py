"""The kinds of source that hexdlt reads."""

from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.kind import SourceKind

KINDS: list[SourceKind] = [DLT, HEX]
"""Kinds that make tables come before kinds that read them, so that each source is usually analysed only once."""


def kind_of(source_id: str) -> SourceKind:
    name = source_id.partition("/")[0]
    return next(kind for kind in KINDS if kind.name == name)


def split_source_id(source_id: str) -> tuple[SourceKind, str]:
    """Splits a source id such as `hex/4f1c` into its source kind and its key."""
    return kind_of(source_id), source_id.partition("/")[2]
