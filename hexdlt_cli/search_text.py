"""The matches of a search, as text for a terminal."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from click import style

from hexdlt.model.display import place_text
from hexdlt.model.recipes import dotted
from hexdlt.queries.estate.results import Search
from hexdlt_cli.answers import blind_spot_lines, heading
from hexdlt_cli.terminal import printable

_MAX_CODE = 200


def search_lines(answer: Search, limit: int) -> Iterator[str]:
    shown, total = answer.matches[: limit or None], len(answer.matches)
    # One formula may give many columns, as `from_json` does.
    for _, group in groupby(shown, lambda one: (one.id, one.line, one.text) if one.text else id(one)):
        match, *others = group
        columns = ", ".join(one.column for one in (match, *others) if one.column)
        yield heading(replace(match, title=dotted(match.title, columns)), None)
        if match.text:
            code = printable(textwrap.shorten(match.text, _MAX_CODE, placeholder=" ..."))
            yield f"  {match.matched}: {code}  {style(printable(place_text(match.file, match.line)), dim=True)}"
    if not shown:
        yield "Nothing that is traced matches."
        yield from blind_spot_lines(answer.blind_spots)
    elif len(shown) < total:
        yield f"\nThese are the first {len(shown):,} of {total:,} matches. Add a word, or pass --limit 0."
