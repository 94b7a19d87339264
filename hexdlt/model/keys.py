"""Content hashes, and keys for projects and pipelines that are safe as partition keys whatever their names hold."""

import hashlib
import re

_SAFE = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_-]|\.(?!\.)){0,127}")


def safe_key(name: str) -> str:
    """Returns `name` if it is already a safe key, or else its letters and digits plus a hash that keeps it unique."""
    if _SAFE.fullmatch(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:64]
    return f"{plain}-{short_hash(name)}".lstrip("-")


def content_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def short_hash(text: str) -> str:
    return content_hash(text)[:10]
