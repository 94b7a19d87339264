"""Identifies the exact build of the analysis code, which the version number alone does not."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from hexdlt.model.digests import combined


@cache
def analysis_fingerprint() -> str:
    """Hashes this package's code and sqlglot's version. Results stored under another fingerprint are traced again."""
    # Digests are mixed by Python's own hash, which another build of Python is free to change.
    digest = hashlib.sha256(f"{version('sqlglot')} {combined((1, 2))}".encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
