"""The 64-bit hashes that fingerprints are made of. An expression's digest is made from those of its operands."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import blake2b

_BITS = 2**64 - 1

combined: Callable[[tuple[int, ...]], int] = hash
"""Mixes digests, in order. Python hashes a tuple of integers with xxHash, and, unlike text, alike in every process."""


@lru_cache(maxsize=1 << 16)
def text_digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


def column_digest(node_id: str, name: str) -> int:
    return combined((text_digest(node_id.lower()), text_digest(name.lower())))


def in_any_order(digests: Iterable[int]) -> int:
    """Mixes the digests of alternatives. It is a sum, so `a UNION b UNION c` is the same however it is grouped."""
    total = sum(set(digests))
    return (total + 2**63 & _BITS) - 2**63


def fingerprint(digest: int) -> str:
    return f"{digest & _BITS:016x}"
