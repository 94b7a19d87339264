"""What a dataframe holds at one moment, and the trail of steps that led to it."""

from collections.abc import Iterable, Sequence

from hexdlt.derivation import Derivation
from hexdlt.findings import Code
from hexdlt.python.machine import Machine
from hexdlt.python.values import Model, Value, is_text, unknown_from
from hexdlt.relation import Column, Opening, Relation, Slot, either_of, merge_columns
from hexdlt.sql.queries import MAX_COLUMNS, too_wide
from hexdlt.text.blanks import explain

LEVELS = "\x1f"
"""Joins the parts of a column's name where pandas has a tuple."""
UNKNOWN_LEVEL = Column(LEVELS)
"""A level of an index whose name is not known."""


class Trail:
    """One step's reads, uses and findings. They count only if the step leads to something that is kept."""

    def __init__(self, run: Machine, *earlier: "Trail") -> None:
        self.run = run
        self.own = run.here()
        self.own.places.clear()
        self.earlier = list(earlier)

    def read_into(self, derivation: Derivation) -> None:
        seen, pending = {self}, [self]
        while pending:
            trail = pending.pop()
            derivation.depend_on(trail.own)
            pending += dict.fromkeys(one for one in trail.earlier if one not in seen)
            seen.update(trail.earlier)

    def name(self, label: Value) -> str | None:
        """A label as a column's name. None, with a finding, if it is not known."""
        if is_text(label) or type(label) is int:
            return str(label)
        if isinstance(label, tuple) and self.run.is_known(label):
            return LEVELS.join(map(str, label))
        self.own.report(*explain(unknown_from([label], "a column's name").text))
        return None

    def column(self, table: "Table", label: Value) -> Column:
        """A column that the code names, or a level of the index."""
        if (name := self.name(label)) is None:
            return Column("")
        relation = table.relation
        found = (
            relation.find(name)
            or relation.find(name + LEVELS)
            or Relation(table.index).find(name)
            or relation.get(name)
        )
        if found is None:
            problem = "could come from several inputs" if relation.holders(name) else "is not in the dataframe"
            self.own.report(Code.UNKNOWN_COLUMN, f"Column {name} {problem}. Check the name, or update the catalog.")
            return Column(name)
        self.own.named |= found.inputs
        return found

    def use(self, slots: Iterable[Slot]) -> None:
        self.own.uses.update(*(slot.inputs for slot in slots))

    def table(self, slots: Sequence[Slot], index: Sequence[Column] = ()) -> "Table":
        self.run.spend(len(slots) // 20)
        if len(slots) > MAX_COLUMNS:
            raise too_wide("dataframe")
        return Table(slots, index, self)

    def unknown(self, what: str) -> "Table":
        self.own.report(
            Code.UNKNOWN_COLUMNS, f"hexdlt does not follow {what}, so the columns that come out of it are not known."
        )
        return self.table([Opening()], [UNKNOWN_LEVEL])


class Table(Model):
    def __init__(self, slots: Sequence[Slot], index: Sequence[Column], trail: Trail) -> None:
        """An empty index is the plain row number."""
        self.relation = Relation(slots)
        self.slots = slots
        self.index = index
        self.trail = trail

    def step(self, *others: "Table") -> Trail:
        return Trail(self.trail.run, self.trail, *(other.trail for other in others))

    def mixed(self, trail: Trail) -> Column:
        """One column that is made of all of these."""
        if any(opening.nodes or not opening.inputs for opening in self.relation.openings):
            trail.own.report_unknown_columns()
        return Column("", None, self.relation.all_inputs())

    def merged(self, other: Model) -> "Table | None":
        if not isinstance(other, Table):
            return None
        return self.step(other).table(either_of([self.relation, other.relation]).slots, shared_index([self, other]))


def shared_index(tables: Sequence[Table]) -> list[Column]:
    levels = [table.index for table in tables if table.index]
    return [merge_columns(level) for level in zip(*levels, strict=False)]


def level_suffix(relation: Relation) -> str:
    """What a plain name takes among columns that have tuples for names, where pandas makes it `(name, "")`."""
    return LEVELS * any(LEVELS in column.name for column in relation.columns)


def with_column(slots: Sequence[Slot], column: Column) -> list[Slot]:
    """In place of the column of its name, else at the end."""
    relation = Relation(slots)
    old = relation.find(column.name)
    if old is None and level_suffix(relation) and LEVELS not in column.name:
        return with_column(slots, column.renamed(column.name + LEVELS))
    kept = [
        slot.excluding([column.name.lower()]) if isinstance(slot, Opening) else column if slot is old else slot
        for slot in slots
    ]
    return kept if old else [*kept, column]


def without(slots: Sequence[Slot], columns: Sequence[Column]) -> list[Slot]:
    names = {column.name for column in columns}
    keys = [name.lower() for name in names]
    return [
        slot.excluding(keys) if isinstance(slot, Opening) else slot
        for slot in slots
        if isinstance(slot, Opening) or slot.name not in names
    ]


def computed(slot: Slot, *others: Column) -> Slot:
    """The same name, for new values."""
    extra = frozenset().union(*(other.inputs for other in others))
    if isinstance(slot, Opening):
        return slot._replace(inputs=tuple(sorted(extra.union(slot.inputs))))
    return Column(slot.name, None, slot.inputs | extra)


def some_of(table: Table, trail: Trail, what: str) -> Table:
    """Only the data tells which columns stay. If all come straight from one node, those that do are still its."""
    trail.unknown(what)
    origins = {
        tuple(node for node, name in slot.inputs if name == slot.name and len(slot.inputs) == 1)
        if isinstance(slot, Column)
        else slot.nodes * (not slot.inputs)
        for slot in table.slots
    }
    return trail.table([Opening(nodes=origins.pop() if len(origins) == 1 else ())], table.index)


def label_of(name: str) -> Value:
    return tuple(name.split(LEVELS)) if LEVELS in name else name
