"""Records where in a plan of rows a column is computed. This is done only if the analysis keeps detail."""

from collections.abc import Sequence
from typing import TypeVar

from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.recipes import Condition, Effect
from hexdlt.model.rows import Placed, Restricted, Role, Rows, Stacked
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.operators import names_of
from hexdlt.relational.relation import Relation

Placeable = TypeVar("Placeable", bound=Slot)


def placed(slot: Placeable, role: Role, rows: Rows) -> Placeable:
    if not keeps_detail():
        return slot
    if isinstance(slot, Wildcard):
        return slot.each(lambda column: placed(column, role, rows))  # type: ignore[return-value]
    return slot._replace(term=Placed.of(slot.term, role, rows))


def as_branch(relation: Relation, rows: Rows) -> Relation:
    """Ties the columns of one branch of a union to that branch's rows."""
    if not keeps_detail():
        return relation
    return Relation([placed(slot, "branch", rows) if type(slot) is Column else slot for slot in relation.slots])


def stack_rows(derivation: Derivation, branches: Sequence[Rows]) -> None:
    if keeps_detail():
        derivation.conditions.rows = Stacked(branches)


def decide_rows(derivation: Derivation, text: str, meaning: str | None = None, columns: Sequence[Column] = ()) -> None:
    """Records a setting that decides the rows, such as the mode of a write, though it is none of the node's conditions.

    Args:
        derivation: Receives it.
        text: What is shown if it changes.
        meaning: What is compared, if that is not the text.
        columns: What it applies to.
    """
    if keeps_detail():
        inputs = tuple(sorted({ref for column in columns for ref in column.inputs}))
        shown = Condition(Effect.FILTER, text, inputs, derivation.file, derivation.line, 0)
        conditions = derivation.conditions
        conditions.rows = Restricted(conditions.rows, shown, [column.term for column in columns], [meaning or text])


def unnest_rows(derivation: Derivation, arrays: Sequence[Column], function: str) -> None:
    """Records that each row is repeated for the elements of some arrays."""
    derivation.unnested.update(*(array.inputs for array in arrays))
    if keeps_detail():
        meaning = "unnest outer" if function.endswith("_outer") else "unnest"
        decide_rows(derivation, f"{function}({names_of(arrays)})", meaning, arrays)
