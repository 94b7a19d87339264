"""Finds where in a statement's text an expression is written.

sqlglot records the position of names and literals, but not where an expression begins and ends. So the tokens are cut
into stretches at commas and clause keywords, and an expression is given the stretch that holds one of its names.
"""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import compress, count
from operator import attrgetter

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from hexdlt.languages.sql.tokens import CLOSERS, OPENERS, closing, kinds, word
from hexdlt.model.spans import Listing, Span

_CLAUSES = kinds(
    "APPLY CLUSTER_BY CONNECT_BY DISTRIBUTE_BY EXCEPT FROM GROUP_BY HAVING INTERSECT INTO JOIN LATERAL ON ORDER_BY "
    "PIPE_GT SELECT SORT_BY START_WITH UNION USING WHERE"
)
_CLAUSES_OR_NAMES = kinds("FETCH FOR FORMAT LIMIT OFFSET OPTION PREWHERE QUALIFY RETURNING SET SETTINGS WINDOW")
_BEFORE_OPERAND = (
    _CLAUSES | OPENERS | kinds("ALIAS AND BETWEEN CASE COMMA DASH DISTINCT DOT ELSE EQ GT GTE LT LTE NEQ NOT OR")
) | kinds("PLUS SLASH STAR THEN WHEN")
_BEFORE_JOIN = kinds("ANTI ASOF CROSS FULL INNER LEFT NATURAL OUTER POSITIONAL RIGHT SEMI")
_GENERIC_TYPES = kinds("ARRAY MAP STRUCT")
_CUTS = _CLAUSES | _CLAUSES_OR_NAMES | OPENERS | CLOSERS | kinds("COMMA GT LT")
_CUTS_IN_MERGE = _CUTS | kinds("CASE END THEN WHEN")
_OPENING, _CLOSING, _JOINS = OPENERS | kinds("CASE"), CLOSERS | kinds("END GT"), kinds("APPLY JOIN")
_COMMA, _LESS = TokenType.COMMA, TokenType.LT
_CLOSED_BY = {TokenType.CASE: TokenType.END, TokenType.LT: TokenType.GT}
_SELECT_MODIFIERS = frozenset({"ALL", "DISTINCT", "PERCENT", "TIES", "WITH"})

_kind = attrgetter("token_type")
_start = attrgetter("start")


class _Stretch:
    """The tokens from `start` up to `end`. `in_query` says that they are a whole item or clause of a query."""

    __slots__ = ("end", "in_query", "outer", "start")

    def __init__(self, start: int, outer: "_Stretch | None", in_query: bool) -> None:
        self.start = start
        self.end: int | None = None
        self.outer = outer
        self.in_query = in_query


class Outline:
    """The tokens of one statement, and the text that they were read from."""

    def __init__(self, tokens: list[Token], listing: Listing) -> None:
        self._tokens = tokens
        self._listing = listing

    def item(self, node: exp.Expr) -> Span | None:
        """Returns the span of a select item, a condition, a call, or a call's argument. None if it has no position."""
        parent = node.parent
        given = parent.alias if type(parent) is exp.Alias else None
        if type(node) is exp.Anonymous and (name := self._position(node)) is not None:
            return self._span(name, closing(self._tokens, name + 1) + 1, given)
        alias = parent.args["alias"] if type(parent) is exp.Alias else None
        alias = parent.this if type(parent) is exp.PropertyEQ else alias
        if isinstance(alias, exp.Expr) and (name := self._position(alias)) is not None:
            return self._beside(name, given)
        is_argument = isinstance(parent, exp.Func | exp.PropertyEQ)
        call = parent.parent if type(parent) is exp.PropertyEQ else parent
        stretch = self._argument(node, call) if is_argument and call else self._clause(node)
        return self._span(self._past_modifiers(stretch.start), stretch.end) if stretch else None

    def clause(self, first: exp.Expr, last: exp.Expr) -> Span | None:
        """Returns the span from one item of a clause to another, such as all the keys of GROUP BY."""
        start = self._clause(first)
        end = start if last is first else self._clause(last)
        return self._span(start.start, end.end) if start and end else None

    def _beside(self, alias: int, given: str | None) -> Span | None:
        """Returns the span of the expression that an alias names: `e AS a`, `e a`, `a: e` or `a = e`."""
        stretch = self._stretch_at(alias)
        start = self._past_modifiers(stretch.start)
        if alias == start:
            return self._span(alias + 2, stretch.end, given)
        return self._span(start, alias - (self._tokens[alias - 1].token_type is TokenType.ALIAS), given)

    def _argument(self, node: exp.Expr, call: exp.Expr) -> _Stretch | None:
        name, inside = self._position(call), self._anchor(node)
        if name is None or inside is None:
            return None
        around = self._stretch_at(name)
        stretch: _Stretch | None = self._stretch_at(inside[0])
        while stretch is not None and stretch.outer is not around:
            stretch = stretch.outer
        return stretch

    def _clause(self, node: exp.Expr) -> _Stretch | None:
        if (anchor := self._anchor(node)) is None:
            return None
        position, queries = anchor
        stretch: _Stretch | None = self._stretch_at(position)
        while stretch is not None and (queries or not stretch.in_query):
            queries -= stretch.in_query
            stretch = stretch.outer
        return stretch

    def _anchor(self, node: exp.Expr) -> tuple[int, int] | None:
        """Returns the position of some token of the node, and how many of the node's subqueries are around it."""
        part: object = node
        while isinstance(part, exp.Expr):
            if part.meta_get("start") is not None and (position := self._position(part)) is not None:
                return position, 0
            part = part.args.get("this")
        for inner in node.bfs():
            if (position := self._position(inner)) is not None:
                queries, above = 0, inner.parent
                while above is not None and above is not node.parent:
                    queries, above = queries + (type(above) is exp.Select), above.parent
                return position, queries
        return None

    def _position(self, node: exp.Expr) -> int | None:
        start, tokens = node.meta_get("start"), self._tokens
        if start is None or node.meta_get("end") < start:
            return None
        at = bisect_left(tokens, start, key=_start)
        if at < len(tokens) and tokens[at].start == start <= tokens[at].end:
            return at
        # A statement that was rewritten has its tokens out of order.
        return next((at for at, token in enumerate(tokens) if token.start == start <= token.end), None)

    def _past_modifiers(self, start: int) -> int:
        """Skips what may stand between SELECT and its first item, such as `DISTINCT ON (a)` or `TOP 5`."""
        tokens = self._tokens
        if tokens[start - 1].token_type is TokenType.ON and word(tokens[start - 2]) == "DISTINCT":
            return closing(tokens, start) + 1
        while tokens[start - 1].token_type is not TokenType.COMMA and start + 2 < len(tokens):
            first = word(tokens[start])
            if first == "TOP" and tokens[start].token_type is TokenType.TOP:
                start = (closing(tokens, start + 1) if word(tokens[start + 1]) == "(" else start + 1) + 1
            elif first in _SELECT_MODIFIERS and (first in ("ALL", "DISTINCT") or word(tokens[start - 1]) != "SELECT"):
                start += 1
            else:
                break
        return start

    def _span(self, start: int, end: int | None, alias: str | None = None) -> Span | None:
        tokens = self._tokens
        end = len(tokens) if end is None else end
        # Tokens that hexdlt inserted have no text in the source.
        while start < end and tokens[start].end < tokens[start].start:
            start += 1
        while start < end and tokens[end - 1].end < tokens[end - 1].start:
            end -= 1
        first, last = (tokens[start], tokens[end - 1]) if start < end else (None, None)
        if first is None or last is None or last.end < first.start:
            return None
        # A token's line is its last.
        line = first.line - self._listing.text.count("\n", first.start, first.end)
        return tuple.__new__(Span, (self._listing, first.start, last.end + 1, line, alias))

    def _stretch_at(self, position: int) -> _Stretch:
        cuts, stretches = self._stretches
        return stretches[bisect_right(cuts, position) - 1]

    @cached_property
    def _stretches(self) -> tuple[list[int], list[_Stretch]]:
        """The position of each cut, and the stretch that runs on from it."""
        types = list(map(_kind, self._tokens))
        watched = _CUTS_IN_MERGE if types[0] is TokenType.MERGE else _CUTS
        current = _Stretch(0, None, True)
        cuts, stretches = [-1], [current]
        closers: list[TokenType | None] = [None]
        for at in compress(count(), map(watched.__contains__, types)):
            kind = types[at]
            if kind is _COMMA:
                current.end, current = at, _Stretch(at + 1, current.outer, current.in_query)
            elif kind in _OPENING or (kind is _LESS and types[at - 1] in _GENERIC_TYPES):
                closers.append(_CLOSED_BY.get(kind))
                current = _Stretch(at + 1, current, False)
            elif kind in _CLOSING:
                if current.outer is None or not (kind in CLOSERS or kind is closers[-1]):
                    continue
                closers.pop()
                current.end, current = at, current.outer
            elif _begins_clause(kind, types[at - 1], current.in_query):
                end = at
                while kind in _JOINS and types[end - 1] in _BEFORE_JOIN:
                    end -= 1
                current.end, current = end, _Stretch(at + 1, current.outer, True)
            else:
                continue
            cuts.append(at)
            stretches.append(current)
        return cuts, stretches


def _begins_clause(kind: TokenType, before: TokenType, in_query: bool) -> bool:
    if before is TokenType.DOT or kind is TokenType.LT:
        return False
    if not in_query:
        # Not the FROM of `EXTRACT(year FROM d)`, nor the ORDER BY of a window.
        return kind is TokenType.SELECT or kind is TokenType.JOIN or (kind is TokenType.FROM and before in OPENERS)
    if kind in _CLAUSES_OR_NAMES:
        return before not in _BEFORE_OPERAND
    return not (kind is TokenType.FROM and before is TokenType.DISTINCT)
