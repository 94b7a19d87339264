"""Identifies the exact build of the analysis code, which the version number alone does not."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def analysis_fingerprint() -> str:
    """Hashes this package's code and sqlglot's version. Results stored under another fingerprint are traced again."""
    digest = hashlib.sha256(version("sqlglot").encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
