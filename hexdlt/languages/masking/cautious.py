"""Finds secrets in comments and in code that does not parse. Neither gives lineage, so masking too much is safe."""

import re
from collections.abc import Iterator

from hexdlt.secrets.detection import is_secret_name, may_hold_secret, secrets_in
from hexdlt.secrets.spans import Span, outside

_WORD = re.compile(r"[\w.{}-]+")
_TAKES_SECRET = re.compile(r"(?i)(?:de|en)crypt|hmac|identified$|login$")
_REST_OF_LINE = re.compile(r"""['"]?([^\n]{0,2000}(?:(?<=[=(,\\])\n[^\n]{0,2000})?)""")
_BARE_VALUE = re.compile(
    r"""(?: \w+){0,3}[ \t]*(?:[:=]|<-)\s*+((?:\S+ / )?[^\s'"(]+)(?!\S)|[ \t]+(?:is|was)[ \t]+(\S*\d\S*)"""
)
_QUOTED_PART = re.compile(r"""['"].*['"]|['"].*""", re.DOTALL)
_SYNTAX = re.compile(r"""\\?['"]|\*/|\n[ \t]*(?:#|--)?(?: MAGIC)?""")


def doubtful_spans(text: str) -> Iterator[Span]:
    """Yields whatever in `text` might be a secret.

    Beyond what `secrets_in` finds, that is the value after a word such as `password`, and any quoted text on the rest
    of that line.
    """
    if may_hold_secret(text):
        for span in outside(_spans(text), [match.span() for match in _SYNTAX.finditer(text)]):
            # Beside a slash, `***` would open or close a SQL comment, so it is padded with spaces.
            touches_slash = "/" in text[max(span.start - 1, 0) : span.start] + text[span.end : span.end + 1]
            yield Span(span.start, span.end, " " * touches_slash)


def _spans(text: str) -> Iterator[Span]:
    yield from secrets_in(text)
    for word in _WORD.finditer(text):
        if is_secret_name(word[0]) or _TAKES_SECRET.search(word[0]):
            if bare := _BARE_VALUE.match(text, word.end()):
                yield Span(*bare.span(bare.lastindex or 0))
            rest = _REST_OF_LINE.match(text, word.end())
            if rest and (quoted := _QUOTED_PART.search(text, *rest.span(1))):
                yield Span(*quoted.span())
