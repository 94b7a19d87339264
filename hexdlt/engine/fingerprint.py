"""Tells one build of the analysis from another, whatever its version number says."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def analysis_fingerprint() -> str:
    """Changes with any line of this package, and with the SQL parser. What another one traced is traced again."""
    digest = hashlib.sha256(version("sqlglot").encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
