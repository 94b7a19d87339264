"""The state of a dataframe at one moment (`Table`), the steps that led to it (`Trail`), and helpers for both."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from contextlib import contextmanager
from functools import cached_property

from hexdlt.languages.pandas.operations import applied, method_call
from hexdlt.languages.python.machine import Machine, derivation_at
from hexdlt.languages.python.values import Call, Model, Value, digest_of, is_text, unknown_from
from hexdlt.languages.sql.queries import MAX_COLUMNS, too_wide
from hexdlt.model.columns import Column, Slot, Wildcard
from hexdlt.model.detail import keeps_detail
from hexdlt.model.findings import Code
from hexdlt.model.placeholders import as_written, explain
from hexdlt.model.recipes import Effect
from hexdlt.model.rows import Stacked
from hexdlt.model.spans import Written
from hexdlt.model.unions import united
from hexdlt.relational.computing import either, mixed, setting, written_at
from hexdlt.relational.conditions import Conditions
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.operators import described, either_of
from hexdlt.relational.placing import decide_rows, placed
from hexdlt.relational.relation import Relation
from hexdlt.relational.revisions import Revision, relation_of, work_in

LEVELS = "\x1f"
"""The separator in a multi-level column name: pandas' `("a", "sum")` is stored as `"a" + LEVELS + "sum"`."""
UNKNOWN_LEVEL = Column(LEVELS)
"""Stands for an index level whose name is not known."""
GIVE_A_LABEL = ("first_valid_index", "idxmax", "idxmin", "last_valid_index")


class Trail:
    """The reads, uses and findings of one operation (`own`), linked to the trails of its inputs (`earlier`).

    They reach the graph only if the operation leads to a result that is kept.
    """

    def __init__(self, run: Machine, *earlier: "Trail") -> None:
        self.run = run
        self._origin, self._line = run.origin, run.line
        self._own: Derivation | None = None
        self.earlier = list(earlier)
        self.rows: Conditions | None = None
        """The conditions behind the result's rows. A series that only supplies values adds none of its own."""
        self.exact: AbstractSet[str] = earlier[0].exact if earlier else frozenset()
        """The names whose letter case is certain. Snowflake, for one, hands over as `A` what its SQL calls `a`."""
        for trail in earlier:
            self.take_rows(trail.rows)

    @property
    def own(self) -> Derivation:
        """It is made when first needed, since most operations, such as `a + b`, have nothing to record."""
        if self._own is None:
            self._own = derivation_at(self._origin, self._line)
            self._own.places.clear()
        return self._own

    def take_rows(self, rows: Conditions | None) -> None:
        if self.rows is None or rows is None or rows is self.rows:
            self.rows = self.rows or rows
        else:
            ours, self.rows = self.rows, Conditions()
            self.rows.include(ours)
            self.rows.include(rows)

    def restrict(self, how: Effect, slots: Sequence[Slot], form: str = "{}", *settings: str, uses: bool = True) -> None:
        """Records a condition on the rows. Its text is `form`, with the columns in place of any `{}`."""
        with self._recording() as recorder:
            recorder.restrict(how, described(slots, form, recorder), slots, *settings)
        self.own.uses |= recorder.uses if uses else set()

    def decide_rows(self, call: Call, *keywords: str) -> None:
        """Records the arguments of a call that change its result and that are not modelled: these, or else all."""
        given = sorted(one for one in call.kwargs.items() if one[0] in keywords or not keywords)
        args = [] if keywords else list(call.args)
        if keeps_detail() and (given or not keywords):
            texts = [*map(self._shown, args), *(f"{key}={self._shown(value)}" for key, value in given)]
            with self._recording() as recorder:
                decide_rows(recorder, f"{call.name}({', '.join(texts)})", str(digest_of([call.name, args, given])))

    def keep_apart(self, text: str, tables: Sequence["Table"]) -> None:
        """Records that the conditions of each table hold for its own rows alone, as in a concatenation."""
        if keeps_detail():
            plans = [table.trail.rows.rows if table.trail.rows else None for table in tables]
            with self._recording() as recorder:
                decide_rows(recorder, text, None, [placed(setting(0), "subquery", Stacked(plans))])

    def _shown(self, value: Value) -> str:
        return as_written(repr(value)) if isinstance(value, str | int | float | None) else "..."

    @contextmanager
    def _recording(self) -> Iterator[Derivation]:
        recorder = Derivation(None, self.own.file, self.own.line)
        recorder.conditions.rows = self.rows.rows if self.rows else None
        yield recorder
        self.take_rows(recorder.conditions)
        if self.rows:
            self.rows.rows = recorder.conditions.rows

    def limit(self, text: str) -> None:
        self.restrict(Effect.LIMIT, [], text, "".join(text.split()))

    def read_into(self, derivation: Derivation) -> None:
        """Adds the reads, uses and findings of this step and of all earlier steps to `derivation`."""
        seen, pending = {self}, [self]
        while pending:
            trail = pending.pop()
            if trail._own:
                derivation.depend_on(trail._own)
            pending += dict.fromkeys(one for one in trail.earlier if one not in seen)
            seen.update(trail.earlier)
        if self.rows:
            derivation.conditions.include(self.rows)

    def name(self, label: Value) -> str | None:
        """Converts a pandas label to a column name. Reports a finding and returns None if the label is not known."""
        if is_text(label) or type(label) is int:
            return str(label)
        if isinstance(label, tuple) and self.run.is_known(label):
            return LEVELS.join(map(str, label))
        self.run.need_name()
        self.own.report(*explain(unknown_from([label], "a column's name").text))
        return None

    def column(self, table: "Table", label: Value) -> Column:
        """Looks a label up among the table's columns and index levels, and reports a finding if that fails."""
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
            message = f"Column {name} {problem}. Check the name, or update the catalog."
            is_certain = self.run.is_unconditional and not relation.holders(name)
            self.own.report(Code.UNKNOWN_COLUMN, message, lacks=name if is_certain else None)
            return Column(name)
        self.own.named |= found.inputs
        return found

    def assign(self, slots: Sequence[Slot], column: Column) -> Sequence[Slot]:
        """Sets a column. One whose name differs in letter case is replaced only if its own spelling is not certain."""
        self.run.spend(work_in(slots) // 20)
        relation = relation_of(slots)
        old = relation.find(column.name)
        is_twin = old is not None and old.name != column.name and old.name in self.exact
        self.exact = united([self.exact, frozenset([column.name])])
        return [*slots, column] if is_twin else _revised(relation, column) or with_column(slots, column)

    def use(self, slots: Iterable[Slot]) -> None:
        self.own.uses.update(*(slot.inputs for slot in slots))

    def table(self, slots: Sequence[Slot], index: Sequence[Column] = ()) -> "Table":
        self.run.spend(work_in(slots) // 20)
        if len(slots) > MAX_COLUMNS:
            raise too_wide("dataframe")
        return Table(slots, index, self)

    def unknown(self, what: str) -> "Table":
        """Reports that the operation `what` is not followed, and returns a table with no known columns."""
        self.own.report(
            Code.UNKNOWN_COLUMNS, f"hexdlt does not follow {what}, so the columns that come out of it are not known."
        )
        return self.table([Wildcard()], [UNKNOWN_LEVEL])


class Table(Model):
    """The columns and index levels of a dataframe at one moment. An empty `index` means plain row numbers."""

    def __init__(self, slots: Sequence[Slot], index: Sequence[Column], trail: Trail) -> None:
        self.relation = relation_of(slots)
        self.slots = slots
        self.index = index
        self.trail = trail

    @cached_property
    def multi_level(self) -> list[Column]:
        """The columns whose names have several levels. A revision has none."""
        columns = () if type(self.slots) is Revision else self.relation.columns
        return [column for column in columns if LEVELS in column.name]

    def step(self, *others: "Table") -> Trail:
        """Starts the trail of a new operation on this table and `others`."""
        return Trail(self.trail.run, self.trail, *(other.trail for other in others))

    def mixed(self, trail: Trail, name: str = "row") -> Column:
        """Returns one unnamed column that derives from all of the table's columns."""
        if any(wildcard.nodes or not wildcard.inputs for wildcard in self.relation.wildcards):
            trail.own.report_unknown_columns()
        return mixed(name, self.slots)

    def origins(self) -> frozenset[object]:
        return frozenset((column.name, ref) for column in self.relation.columns for ref in column.inputs)

    def merged(self, other: Model) -> "Table | None":
        if not isinstance(other, Table):
            return None
        return self.step(other).table(either_of([self.relation, other.relation]).slots, shared_index([self, other]))


def shared_index(tables: Sequence[Table]) -> list[Column]:
    levels = [table.index for table in tables if table.index]
    return [either(level) for level in zip(*levels, strict=False)]


def lined_up_index(tables: Sequence[Table]) -> list[Column]:
    """Returns the index that results from combining the tables' rows. A level keeps its name only if all share it."""
    levels = list(zip(*(table.index for table in tables if table.index), strict=False))
    names = [{one.name.lower() for one in level} for level in levels]
    return [
        merged if len(own) == 1 else UNKNOWN_LEVEL if LEVELS in own else merged.renamed("")
        for merged, own in zip(map(either, levels), names, strict=True)
    ]


def widened(index: Sequence[Column], others: Iterable[Sequence[Column]]) -> Sequence[Column]:
    """Merges into `index` each of `others` that has the same level names, as arithmetic keeps all operands' rows."""
    names = [level.name.lower() for level in index]
    alike = [other for other in others if other != index and [level.name.lower() for level in other] == names]
    return list(map(either, zip(index, *alike, strict=True))) if alike else index


def renamed_levels(run: Machine, index: Sequence[Column], names: Value) -> list[Column]:
    """Renames the levels of an index. `names` is a name or None, a list of those, a dict or a function."""
    levels = index or [Column("")]
    if isinstance(names, dict) and run.is_known(names):
        by_key = {str(old).lower(): new for old, new in names.items()}
        names = [by_key.get(level.name.lower(), level.name) for level in levels]
    elif isinstance(names, Model):
        names = names.items(run) or [run.call(names, [level.name]) for level in levels]
    names = names if isinstance(names, list | tuple) else [names]
    if not run.is_known(names):
        return [UNKNOWN_LEVEL] * len(levels)
    return [level.renamed("" if new is None else str(new)) for level, new in zip(levels, names, strict=False)]


def labels_given_by(function: Value, index: Sequence[Column]) -> Sequence[Column]:
    """Returns `index` if the aggregate, or any in a list of them, yields a row label as `"idxmax"` does. Else `()`."""
    return index if any(one in GIVE_A_LABEL for one in (function if isinstance(function, list) else [function])) else ()


def level_suffix(relation: Relation) -> str:
    """Returns the suffix that a plain name needs among multi-level columns, where pandas stores it as `(name, "")`."""
    return LEVELS * any(LEVELS in column.name for column in relation.columns)


def _revised(relation: Relation, column: Column) -> Revision | None:
    """Does what `with_column` does without copying the slots, unless names have levels or several could be meant."""
    key, revision = column.name.lower(), relation.slots
    if type(revision) is not Revision:
        if level_suffix(relation):
            return None
        revision = Revision(relation)
    count = len(revision.start.positions.get(key, ()))
    is_plain = LEVELS not in key and (count == 1 or key not in revision.start.index)
    return revision.with_column(key, column) if is_plain else None


def with_column(slots: Sequence[Slot], column: Column) -> list[Slot]:
    """Returns the slots with `column` replacing the column of the same name, or appended if there is none."""
    relation = Relation(slots)
    old = relation.find(column.name)
    if old is None and level_suffix(relation) and LEVELS not in column.name:
        return with_column(slots, column.renamed(column.name + LEVELS))
    kept = [
        slot.excluding([column.name.lower()]) if isinstance(slot, Wildcard) else column if slot is old else slot
        for slot in slots
    ]
    return kept if old else [*kept, column]


def without(slots: Sequence[Slot], columns: Sequence[Column]) -> list[Slot]:
    names = {column.name for column in columns}
    keys = [name.lower() for name in names]
    return [
        slot.excluding(keys) if isinstance(slot, Wildcard) else slot
        for slot in slots
        if isinstance(slot, Wildcard) or slot.name not in names
    ]


def changed(slot: Slot, change: Callable[[Column], Column], written: Written | None) -> Slot:
    """Returns a slot with the same name, whose values `change` computes from the old ones in the step `written`."""

    def step(column: Column) -> Column:
        return written_at(change(column), written)._replace(name=column.name)

    return slot.each(step) if isinstance(slot, Wildcard) else step(slot)


def computed(run: Machine, method: str, slot: Slot, *others: Column) -> Slot:
    """Applies the dataframe method that is being called to one of its slots."""
    return changed(slot, lambda column: applied(method, column, others), method_call(run))


def some_of(table: Table, trail: Trail, what: str) -> Table:
    """Models an operation such as `select_dtypes`, where only the data tells which columns stay.

    The result is a wildcard. If all columns came unchanged from one node, the wildcard still points at that node.
    """
    trail.unknown(what)
    origins = {
        tuple(node for node, name in slot.inputs if name == slot.name and len(slot.inputs) == 1)
        if isinstance(slot, Column)
        else slot.nodes * (not slot.inputs)
        for slot in table.slots
    }
    return trail.table([Wildcard(nodes=origins.pop() if len(origins) == 1 else ())], table.index)


def label_of(name: str) -> Value:
    return tuple(name.split(LEVELS)) if LEVELS in name else name
