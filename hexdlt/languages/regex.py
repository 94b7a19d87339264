"""Compiles the regular expressions that appear in traced code."""

from typing import Any

import re2

from hexdlt.model.placeholders import has_placeholder


def compile_pattern(pattern: str) -> Any:
    """Compiles `pattern` with RE2, or returns None if the pattern is invalid or holds a placeholder.

    RE2 is what the databases use, and Python's own engine can be made to backtrack for ever.
    """
    options = re2.Options()
    options.log_errors = False
    try:
        return None if has_placeholder(pattern) else re2.compile(pattern, options)
    except re2.error:
        return None
