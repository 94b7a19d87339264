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


def unnest_rows(derivation: Derivation, arrays: Sequence[Column], function: str) -> None:
    """Records that each row is repeated for the elements of some arrays, which is none of the node's conditions."""
    derivation.unnested.update(*(array.inputs for array in arrays))
    if keeps_detail():
        inputs = tuple(sorted({ref for array in arrays for ref in array.inputs}))
        shown = Condition(Effect.FILTER, f"{function}({names_of(arrays)})", inputs, derivation.file, derivation.line, 0)
        setting = "unnest outer" if function.endswith("_outer") else "unnest"
        conditions = derivation.conditions
        conditions.rows = Restricted(conditions.rows, shown, [array.term for array in arrays], [setting])
