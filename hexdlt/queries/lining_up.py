"""Lines up the clauses of two computations, to show where two numbers that should agree come apart."""

import re
from collections.abc import Callable, Hashable
from typing import Literal

from hexdlt.queries.results import Clause, Computation, Pairing

Verdict = Literal["shared", "same", "alike", "differs"]
_WORD = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\w+|\S""")

Key = Callable[[Clause], Hashable | None]


def line_up(ours: Computation, theirs: Computation) -> list[Pairing]:
    """Pairs each clause with its closest counterpart. Ours keep their order, and theirs that are left over follow."""
    own, others = ([clause for hop in one.hops for clause in hop.clauses] for one in (ours, theirs))
    paired: dict[int, Pairing] = {}
    left = dict(enumerate(others))
    for verdict, key in _ROUNDS:
        waiting: dict[Hashable, list[int]] = {}
        for at, clause in left.items():
            waiting.setdefault(key(clause), []).append(at)
        waiting.pop(None, None)
        # From the screen backwards, so that the two results meet.
        for at, clause in reversed(list(enumerate(own))):
            if at not in paired and (places := waiting.get(key(clause))):
                paired[at] = Pairing(verdict, clause, left.pop(places.pop()))
    return [
        *(paired.get(at) or Pairing("differs", clause, None) for at, clause in enumerate(own)),
        *(Pairing("differs", None, clause) for clause in left.values()),
    ]


def _identity(clause: Clause) -> Hashable:
    return clause.node, clause.column, clause.fingerprint, *clause.steps


def _meaning(clause: Clause) -> Hashable | None:
    return clause.fingerprint and (_role(clause), clause.fingerprint)


def _wording(clause: Clause) -> Hashable | None:
    """Returns the words of a clause without its layout, with each column under the name that it had before any copy."""
    origins = {one.read_as.lower(): one.column.lower() for one in clause.operands}
    words = (word for step in clause.steps for word in _WORD.findall(step.text))
    plain = (origins.get(word.strip("'\"`").lower()) or (word if word[0] in "'\"" else word.lower()) for word in words)
    return (_role(clause), *plain, frozenset(origins.values())) if clause.steps else None


def _wording_and_inputs(clause: Clause) -> Hashable | None:
    return (wording := _wording(clause)) and (wording, frozenset(one.read_from for one in clause.operands))


def _role(clause: Clause) -> Hashable:
    return clause.how, clause.rows_only


# From the closest match to the loosest.
_ROUNDS: tuple[tuple[Verdict, Key], ...] = (
    ("shared", lambda clause: (_role(clause), _identity(clause))),
    ("same", _meaning),
    # The same text on the same inputs has another fingerprint only if a variable or a helper differs.
    ("differs", _wording_and_inputs),
    # A fingerprint names the node that is read, so it cannot compare formulas on two copies of a column.
    ("alike", _wording),
    # The rest only choose what is shown side by side.
    ("differs", _identity),
    ("differs", lambda clause: (_role(clause), frozenset((one.node, one.column) for one in clause.operands))),
    ("differs", lambda clause: None if clause.rows_only and clause.how != "group_by" else _role(clause)),
)
