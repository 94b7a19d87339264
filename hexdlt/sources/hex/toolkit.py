"""A model of `hextoolkit`, with which Python queries and writes through a project's connections."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from hexdlt.languages.pandas.frame_state import Table, Trail
from hexdlt.languages.pandas.objects import DataFrame, as_column, as_table
from hexdlt.languages.python.values import Call, Library, Value, is_text
from hexdlt.model.placeholders import explain
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation


class Write(NamedTuple):
    connection: str
    parts: Sequence[str]
    table: Table
    overwrites: bool
    place: Derivation


class Queries(Protocol):
    def query(self, connection: str | None, text: str, derivation: Derivation) -> Relation:
        """Traces SQL on the named connection, or as dataframe SQL if `connection` is None."""


def toolkit_module(queries: Queries, written: Callable[[Write], None]) -> Library:
    def query(connection: str | None, call: Call) -> DataFrame:
        call.run.doubts += 1
        trail, text = Trail(call.run), call.run.text(call.values[0])
        call.run.spend(len(text) // 50)
        trail.use([as_column(trail, text)])
        if connection is not None and not is_text(connection):
            trail.own.report(*explain(connection))
            return DataFrame(trail.table(OPAQUE.slots))
        relation = queries.query(connection, text, trail.own)
        trail.rows, trail.own.conditions = trail.own.conditions, Conditions()
        return DataFrame(trail.table(relation.slots))

    def write(connection: str, call: Call) -> None:
        run = call.run
        names: list[Value] = [call.get(at, key) for at, key in enumerate(("database", "schema", "table"), 1)]
        parts = ["" if name is None else run.text(name) for name in names]
        written(
            Write(
                connection, parts, as_table(run, call.get(0, "df")), call.get(4, "overwrite") is not False, run.here()
            )
        )

    def connect(call: Call) -> Library:
        name = call.run.text(call.values[0])
        return Library(
            "a connection", query=lambda inner: query(name, inner), write_dataframe=lambda inner: write(name, inner)
        )

    return Library("hextoolkit", get_data_connection=connect, query_dataframes=lambda call: query(None, call))
