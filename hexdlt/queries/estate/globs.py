"""Globs as people type them in a question."""

import re


def glob_pattern(glob: str) -> str:
    """Returns a regular expression for a text with `*` and `?`. Unlike in `fnmatch`, the brackets of code stay text."""
    pieces = [".".join(map(re.escape, piece.split("?"))) for piece in re.split(r"\*+", glob)]
    # A piece between two stars is taken at its first place, so that many stars cannot make the search explode.
    inner = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return f"{pieces[0]}{inner}.*{pieces[-1]}" if pieces[1:] else pieces[0]


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text
