"""Digests of values and of sets of rows, which are equal for the ways of writing that are sure to give the same."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from hexdlt.model.columns import Shape
from hexdlt.model.digests import combined, text_digest
from hexdlt.model.placeholders import has_placeholder
from hexdlt.model.recipes import Effect, How
from hexdlt.model.rows import ANY_ORDER, Restricted
from hexdlt.model.terms import Operation, Term

_SYMMETRIC = frozenset({"=", "<=>", "*", "greatest", "least", "partition_by"})
_MIRRORED = {">": "<", ">=": "<="}
_SAME_AS = {
    **dict.fromkeys(("ifnull", "nvl"), "coalesce"),
    "ceiling": "ceil",
    "isna": "isnull",
    "lcase": "lower",
    "mean": "avg",
    "notna": "isnotnull",
    "notnull": "isnotnull",
    "now": "current_timestamp",
    "pow": "power",
    "stddev": "stddev_samp",
    "substr": "substring",
    "ucase": "upper",
    "variance": "var_samp",
}
_CASTS = {name: name.upper() for name in "bigint boolean date double float int smallint string tinyint".split()}
_CASTS["to_date"] = "DATE"
_NULL, _TRUE = text_digest(repr(None)), text_digest(repr(True))
_KEEP_NULL = frozenset(
    "+ - * / % div = < <= > >= not like abs cast ceil date date_add date_format date_trunc datediff day floor "
    "initcap length lower ltrim md5 month negative power regexp_extract regexp_replace replace round rtrim sha2 split "
    "substr substring to_date to_timestamp trim try_cast upper year".split()
)
"""The functions that give NULL for NULL, so that it does not matter on which side of an outer join they run."""
_PICK_ROWS = (Effect.GROUP_BY, Effect.DISTINCT, Effect.LIMIT)
_NO_TABLES: Counter[str] = Counter()


class Value(NamedTuple):
    digest: int
    junction: str = ""
    """`and` or `or`, if that is how the value joins `parts`."""
    parts: frozenset[int] = frozenset()
    fields: Mapping[str, "Value"] | None = None
    keeps_null: bool = False
    """Whether it is NULL in a row that an outer join has filled with NULL."""
    is_number: bool = False
    literal: str | int | float | Decimal | None = None

    def joined_by(self, junction: str) -> frozenset[int]:
        return self.parts if self.junction == junction else frozenset((self.digest,))

    def field(self, name: str) -> "Value":
        known = self.fields and self.fields.get(name.lower())
        return known or Value(digest_of(f".{name.lower()}", self.digest), keeps_null=self.keeps_null)

    def tagged(self, tag: int) -> "Value":
        fields = self.fields and {name: one.tagged(tag) for name, one in self.fields.items()}
        return self._replace(digest=combined((tag, self.digest)), junction="", fields=fields, literal=None)


def digest_of(name: str, *digests: int) -> int:
    return combined((text_digest(name), *digests))


def constant(term: Term) -> Value:
    is_number = type(term.detail) in (int, float, Decimal)
    is_literal = (
        is_number or type(term.detail) is bool or (type(term.detail) is str and not has_placeholder(term.detail))
    )
    return Value(term.digest, is_number=is_number, literal=term.detail if is_literal else None)


def struct(members: Mapping[str, Value]) -> Value:
    return Value(digest_of("struct", *(digest_of(name, one.digest) for name, one in members.items())), fields=members)


def parsed(document: Value, shape: Shape | None) -> Value:
    """Returns JSON that is read with a schema. A field's value does not depend on which others the schema lists."""
    if shape and shape.fields:
        return struct({name.lower(): parsed(document.field(name), inner) for name, inner in shape.fields})
    return document.tagged(text_digest("".join(((shape and shape.type) or "").lower().split())))


def either(values: Sequence[Value]) -> Value:
    digests = frozenset().union(*(one.joined_by("either") for one in values))
    if len(digests) == 1:
        return values[0]
    names = {name for one in values for name in one.fields or ()}
    fields = {name: either([one.field(name) for one in values]) for name in names}
    keeps_null = all(one.keeps_null for one in values)
    return Value(digest_of("either", *sorted(digests)), "either", digests, fields or None, keeps_null)


def applied(operation: Operation, operands: Sequence[Value]) -> Value:
    # A UDF has the name of its function, which may be any of these.
    name = _SAME_AS.get(operation.name, operation.name) if operation.digest == text_digest(operation.name) else ""
    if name in ("and", "or", "window clauses"):
        return _junction(name, operands)
    if name == "over":
        return Value(digest_of(name, operands[0].digest, _junction("window clauses", operands[1:]).digest))
    if name in _CASTS and len(operands) == 1:
        return applied(Operation.named("cast"), [*operands, Value(text_digest(repr(_CASTS[name])))])
    if name == "isnull" and len(operands) == 1:
        return applied(Operation.named("is"), [*operands, Value(_NULL)])
    if name == "isnotnull":
        return applied(Operation.named("not"), [applied(Operation.named("isnull"), operands)])
    if name == "<>":
        return applied(Operation.named("not"), [applied(Operation.named("="), operands)])
    if name == "in" and operands[1:] and all(one.literal is not None for one in operands[1:]):
        return _junction("or", [applied(Operation.named("="), [operands[0], one]) for one in operands[1:]])
    if name == "=" and len(operands) == 2 and operands[0].literal is not None and operands[0] == operands[1]:
        return Value(_TRUE, literal=True)
    if name == "date_trunc" and operands and isinstance(unit := operands[0].literal, str):
        operands = [Value(text_digest(repr(unit.lower()))), *operands[1:]]
    if name == "case" and len(operands) % 2 and operands[-1].digest == _NULL:
        operands = operands[:-1]
    if name == "between" and len(operands) == 3:
        value, low, high = operands
        return _junction("and", [applied(Operation.named("<="), pair) for pair in ((low, value), (value, high))])
    digests = [one.digest for one in operands]
    # In pandas and SQL Server, `+` also joins text.
    is_number = name in ("-", "*", "/") or (name == "+" and any(one.is_number for one in operands))
    if name in _MIRRORED:
        name, digests = _MIRRORED[name], digests[::-1]
    elif name in _SYMMETRIC or (name == "+" and is_number):
        digests.sort()
    elif name == "in":
        digests[1:] = sorted(set(digests[1:]))
    own = text_digest(name) if name else operation.digest
    keeps_null = name in _KEEP_NULL and operation.how is How.TRANSFORMATION and any(one.keeps_null for one in operands)
    return Value(combined((own, *digests)), keeps_null=keeps_null, is_number=is_number)


def _junction(name: str, operands: Sequence[Value]) -> Value:
    parts = frozenset().union(*(one.joined_by(name) for one in operands))
    if name != "window clauses" and len(parts) == 1:
        return operands[0]
    return Value(digest_of(name, *sorted(parts)), name, parts)


class RowSet(NamedTuple):
    facts: frozenset[int] = frozenset()
    """The tables that are read and the tests that are passed, which may come in any order."""
    tables: Counter[str] = _NO_TABLES
    order: frozenset[int] = frozenset()
    branches: tuple[int, ...] = ()
    """The digest of each branch, if the rows are a union and nothing more."""

    @classmethod
    def of_table(cls, name: str) -> "RowSet":
        return cls(frozenset((text_digest(name),)), Counter((name,)))

    @property
    def digest(self) -> int:
        return digest_of("rows", *sorted(self.facts))

    def sealed(self, name: str, *digests: int) -> "RowSet":
        """Returns the rows after a step that no test can be moved across, such as a limit."""
        return RowSet(frozenset((digest_of(name, self.digest, *sorted(self.order), *digests),)), self.tables)


def all_of(parts: Sequence[RowSet]) -> RowSet:
    parts = [one for one in parts if one.facts or one.order]
    if len(parts) == 1:
        return parts[0]
    tables: Counter[str] = Counter()
    for one in parts:
        tables |= one.tables
    return RowSet(_united(one.facts for one in parts), tables, _united(one.order for one in parts))


def stacked(branches: Sequence[RowSet]) -> RowSet:
    # A loop over `glob("*.csv")` has as many branches as there are files, however many of its turns were followed.
    is_each_file = any("*" in name for name in branches[0].tables) and len({one.digest for one in branches}) == 1
    if len(branches) == 1 or is_each_file:
        return branches[0]
    digests = tuple(sorted(digest for one in branches for digest in one.branches or (one.digest,)))
    return RowSet(frozenset((digest_of("union", *digests),)), all_of(branches).tables, frozenset(), digests)


def repeats_in(left: RowSet, right: RowSet) -> int:
    """Returns how often the left side of a join has read a table that the right side reads too."""
    return max((left.tables[name] for name in right.tables), default=0)


def joined(left: RowSet, right: RowSet, kind: str, tests: frozenset[int]) -> RowSet:
    """A filter can move in and out of a side that keeps all its rows, unless both sides read the same table."""
    if kind == "RIGHT":
        left, right, kind = right, left, "LEFT"
    tables, repeats = left.tables + right.tables, repeats_in(left, right)
    if kind == "FULL":
        sides = [left.digest, right.digest]
        facts = frozenset((digest_of(kind, *(sides if repeats else sorted(sides)), *sorted(tests)),))
    elif kind not in ("INNER", "CROSS"):
        facts = left.facts | {digest_of(kind, right.digest, repeats, *sorted(tests))}
    else:
        facts = left.facts | tests | ({digest_of("again", right.digest, repeats)} if repeats else right.facts)
    return RowSet(facts, tables)


def facts_of(step: Restricted, values: Sequence[Value]) -> frozenset[int]:
    """Returns what a condition requires. `a AND b` in one filter is the same as `a` in a join and `b` in a filter."""
    how, digests = step.condition.how, [one.digest for one in values]
    is_test = step.sides is not None or (how in (Effect.FILTER, Effect.EXPECTATION) and not step.settings)
    if is_test and "ASOF" not in step.condition.text.partition(" JOIN")[0]:
        tests = _united(one.joined_by("and") for one in values) - {_TRUE}
        return frozenset(digest_of(how, one) for one in tests) if how is Effect.EXPECTATION else tests
    if how in (Effect.GROUP_BY, Effect.DISTINCT) and not step.settings:
        # A literal splits no group, as in `SELECT 'web' AS channel, shop, SUM(x) ... GROUP BY ALL`.
        return frozenset((digest_of("one row each", *sorted({one.digest for one in values if one.literal is None})),))
    if ANY_ORDER in step.settings:
        digests.sort()
    return frozenset((digest_of(how, *map(text_digest, step.settings), *digests),))


def restricted(rows: RowSet, how: Effect, facts: frozenset[int]) -> RowSet:
    if how in _PICK_ROWS:
        return rows.sealed("picked", *sorted(facts))
    if how is Effect.SORT:
        return rows._replace(order=frozenset((digest_of("then", *sorted(rows.order), *facts),)))
    return rows._replace(facts=rows.facts | facts, branches=()) if facts else rows


def _united(sets: Iterable[frozenset[int]]) -> frozenset[int]:
    return frozenset().union(*sets)
