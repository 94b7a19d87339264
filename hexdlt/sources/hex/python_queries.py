"""What Python reads from a database and writes to one, whichever library it does that with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from hexdlt.languages.pandas.frame_state import Table, Trail
from hexdlt.languages.pandas.objects import as_column
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.values import Value
from hexdlt.model.names import Connection
from hexdlt.model.placeholders import explain, has_placeholder
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation


class Write(NamedTuple):
    connection: Connection
    parts: Sequence[str]
    table: Table
    overwrites: bool
    place: Derivation


class Queries(Protocol):
    def query(
        self, connection: Connection | None, text: str, derivation: Derivation, views: Mapping[str, Table]
    ) -> Relation:
        """Traces SQL, as dataframe SQL if `connection` is None.

        A connection with a name is the project's own, and one without is a database that the code itself connects to.
        `views` are the temporary views that the SQL may read, by lower-case name.
        """


def queried(
    run: Machine,
    queries: Queries,
    connection: Connection | None,
    query: Value,
    parameters: Value = None,
    views: Mapping[str, Table] | None = None,
) -> Table:
    """Returns the result of a query. Data that is formatted into it, or passed as its parameters, is a use."""
    run.doubts += 1
    trail, text = Trail(run), run.text(query)
    run.spend(len(text) // 50)
    trail.use([as_column(trail, [text, parameters])])
    if connection is not None and has_placeholder(connection.name or ""):
        trail.own.report(*explain(connection.name or ""))
        return trail.table(OPAQUE.slots)
    relation = queries.query(connection, text, trail.own, views or {})
    if not run.is_unconditional:
        trail.own.make_conditional()
    trail.rows, trail.own.conditions = trail.own.conditions, Conditions()
    return trail.table(relation.slots)
