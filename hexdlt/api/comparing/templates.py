"""Finds the loose files that are templates. A tool fills them in, so that they do not parse is no break."""

import re

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.model.findings import Code
from hexdlt.sources.registry import kind_of

_JINJA = re.compile(r"\{\{\s*\w[^{}]*\}\}|\{%.*?%\}")


def templates(code: ComparedCode) -> set[str]:
    """Returns the loose pipeline files whose SQL holds Jinja and does not parse."""
    found: set[str] = set()
    for source in code.sources:
        if kind_of(source.source_id).owns_tables and source.declared_in is None:
            marked = {one.file for one in source.own_statements() if one.language == "sql" and _JINJA.search(one.text)}
            findings = code.footprints([source])[0].fragment.findings if marked else ()
            found |= marked & {one.file for one in findings if one.code is Code.PARSE_ERROR}
    return found
