"""Traces the fields and relations of models on one connection. Each is traced once, when it is first needed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from hexdlt.catalog.semantic_models import SharedJoin
from hexdlt.languages.sql.formulas import formula_column, names_in_formula
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.scope import FromItem
from hexdlt.model.columns import Column, Ref
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, Finding
from hexdlt.model.recipes import Step
from hexdlt.model.spans import Span
from hexdlt.model.terms import Term
from hexdlt.relational.computing import qualify, setting, untraced, written_at
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.semantic.measures import aggregated, semi_additive
from hexdlt.sources.semantic.project import Field, Link, Model, Operand, Snippet
from hexdlt.sources.semantic.snippets import ConnectedSql

T = TypeVar("T")

_MAX_DEPTH = 40
_ITSELF = ("this", "self", "model", "dataset")
_STOPS_A_QUERY = (Code.UNKNOWN_COLUMN, Code.PARSE_ERROR, Code.TOO_LARGE, Code.UPSTREAM_FAILED, Code.INTERNAL_ERROR)


class Traced(NamedTuple):
    """A field or a relation's condition, with the joins that a query needs for it."""

    column: Column
    joins: tuple[SharedJoin, ...] = ()
    problem: str | None = None


class Models:
    """The models of a project, as one connection runs them.

    Args:
        models: The models by id.
        node_id: Gives the node id for the id of a model or view.
        sql: The connection's tables and dialect.
    """

    def __init__(self, models: Mapping[str, Model], node_id: Callable[[str], str], sql: ConnectedSql) -> None:
        self.by_id = models
        self.node_id = node_id
        self.sql = sql
        self.derivations = {name: Derivation(node_id(name), *model.statement.place) for name, model in models.items()}
        self.bases = {name: self._base(model) for name, model in models.items()}
        self.base_findings = {name: tuple(one.findings) for name, one in self.derivations.items()}
        self.join_keys: dict[str | None, set[Ref]] = {}
        """The keys of the joins that the fields of each model or view need, by its node id."""
        self._traced: dict[tuple[str, str], Traced] = {}
        self._open: set[tuple[str, str]] = set()
        """The fields and relations that are being traced, each for the one before."""

    def field(self, model: Model, field: Field) -> Traced:
        return self._once(model, field.id, lambda: self._field(model, field))

    def link(self, model: Model, link: Link) -> Traced:
        """Returns the joins that following the relation takes, of which its own is the last."""
        return self._once(model, link.id, lambda: self._link(model, link))

    def _once(self, model: Model, name: str, trace: Callable[[], Traced]) -> Traced:
        key = model.id, name
        if key in self._traced:
            return self._traced[key]
        if key in self._open:
            raise SourceError(Code.UNKNOWN_COLUMN, f"{model.id}.{name} is defined through itself. Break the cycle.")
        if len(self._open) == _MAX_DEPTH:
            message = f"More than {_MAX_DEPTH} fields in a row refer to later ones. Declare {name} earlier."
            raise SourceError(Code.TOO_LARGE, message)
        self._open.add(key)
        try:
            return self._traced.setdefault(key, trace())
        finally:
            self._open.remove(key)

    def _base(self, model: Model) -> Relation:
        derivation = self.derivations[model.id]
        if model.query is None:
            derivation.fail(Code.PARSE_ERROR, "The model needs text under one of base_sql_table and base_sql_query.")
            return OPAQUE
        with contained(derivation, model.query.locate):
            return self.sql.query(model.query, derivation)
        return OPAQUE

    def _field(self, model: Model, field: Field) -> Traced:
        reader = Reader(self, model, self.derivations[model.id], field.line)
        column = untraced(field.id)
        with contained(reader.derivation, field.expression.locate if field.expression else lambda _: field.line):
            column = reader.definition(field)
        traced = reader.finish(column.renamed(field.id))
        return traced._replace(problem=traced.problem or _problem(self.base_findings[model.id]))

    def _link(self, model: Model, link: Link) -> Traced:
        owner, column, condition = self.derivations[model.id], untraced(link.id), link.condition
        if link.target not in self.by_id:
            problem = f"The relation {link.id} leads to {link.target}, which is no model of this semantic project"
            owner.report(Code.UNKNOWN_TABLE, f"{problem}. Check its target.", link.line)
            return Traced(column, problem=problem)
        if self.derivations[link.target].failed:
            return Traced(column, problem=f"The model {link.target} could not be traced")
        if condition is None:
            owner.report(Code.PARSE_ERROR, f"The relation {link.id} needs join_sql.", link.line)
            return Traced(column, problem=f"The relation {link.id} has no join_sql")
        reader = Reader(self, model, owner, link.line, link)
        with contained(reader.derivation, condition.locate):
            column = reader.value(condition)
            alias = "" if link.id == link.target else f" AS {link.id}"
            written = Step(f"LEFT JOIN {link.target}{alias} ON {condition.text}", owner.file, condition.line)
            keys = tuple(sorted(column.inputs | reader.derivation.uses))
            reader.joins[SharedJoin(written, keys, column.term.digest)] = None
        # Only what follows the relation makes the join, so the model takes nothing but the findings.
        owner.findings += reader.derivation.findings
        return Traced(column, tuple(reader.joins), reader.problem)


class Reader:
    """Resolves the names in one definition, and collects the joins and the problems that come with them.

    Args:
        models: All models.
        model: The model from which paths start.
        owner: The derivation of the model or view that holds the definition.
        line: The definition's line.
        link: The relation, if its condition is being read. Cells make that join, and they see the model's own fields
            only as columns of its node.
    """

    def __init__(self, models: Models, model: Model, owner: Derivation, line: int, link: Link | None = None) -> None:
        self._models = models
        self._model = model
        self._owner = owner
        self._link = link
        self._inherited: str | None = None
        self.derivation = Derivation(owner.node_id, owner.file, line)
        self.derivation.places.clear()
        self.joins: dict[SharedJoin, None] = {}

    @property
    def problem(self) -> str | None:
        return _problem(self.derivation.findings) or self._inherited

    def finish(self, column: Column) -> Traced:
        """Hands what was read to the owner, and returns the column as the joins that it needs make it."""
        own, models = self.derivation, self._models
        keys = models.join_keys.setdefault(own.node_id, set())
        for node_id, name in (key for join in self.joins for key in join.keys):
            is_own = node_id == own.node_id
            refs = models.field(self._model, self._model.fields[name]).column.inputs if is_own else {(node_id, name)}
            keys |= refs
            own.reads.update(holder for holder, _ in refs)
        self._owner.absorb(own)
        if self.joins:
            column = qualify("join", column, [setting(join.digest) for join in self.joins]).renamed(column.name)
        return Traced(column, tuple(self.joins), self.problem)

    def definition(self, field: Field) -> Column:
        if field.flaw:
            raise SourceError(
                Code.PARSE_ERROR, f"The {'measure' if field.is_measure else 'dimension'} {field.id} {field.flaw}."
            )
        if field.aggregate:
            column = self._spelled(*aggregated(field.aggregate, self._operand, self._models.sql.dialect))
        elif field.expression:
            column = self.value(field.expression, field)
        else:
            column = self._raw(self._model, field.id)
        if field.semi_additive:
            return self._spelled(*semi_additive(column, field.semi_additive, self._operand))
        return column

    def value(self, snippet: Snippet, field: Field | None = None) -> Column:
        model = self._model
        if not snippet.is_formula:
            base = FromItem(self._models.bases[model.id], (model.id.lower(),))
            return self._models.sql.value(snippet, base, self, self.derivation)
        operands = [self._in_formula(name, field) for name in names_in_formula(snippet.text)]
        column = formula_column(snippet.text, operands)
        is_copy = len(operands) == 1 and column.term is operands[0].term
        return column if is_copy else written_at(column, Span.of(snippet.text, self.derivation.file, snippet.line))

    def is_relation(self, path: str) -> bool:
        return "." not in path and _named(self._model.fields, path) is None

    def field(self, path: str) -> Column:
        """Returns the dimension or measure at a path such as `net` or `tree.variety`."""
        *relations, name = path.split(".")
        if (model := self.follow(relations)) is None:
            return untraced(name)
        if (field := _named(model.fields, name)) is None:
            self._report(f"The model {model.id} has no dimension or measure {name}. Check the name.", name)
            return untraced(name)
        traced = self._models.field(model, field)
        self._inherit(traced)
        node_id = self._models.node_id(model.id)
        if node_id == self.derivation.node_id and self._link is None:
            return traced.column
        self.derivation.reads.add(node_id)
        ref = node_id, field.id
        return Column(field.id, traced.column.type, traced.column.shape, None, frozenset([ref]), Term.reading(ref))

    def column(self, relation: str, name: str) -> Column:
        """Returns a column of a related model's base, as in `${tree}.plot`."""
        model = self.follow([relation])
        column = self._raw(model, name) if model else untraced(name)
        self.derivation.reads |= {node_id for node_id, _ in column.inputs}
        return column

    def follow(self, relations: Sequence[str]) -> Model | None:
        """Returns the model that the relations lead to, or else reports why there is none."""
        model: Model | None = self._model
        for name in relations:
            if model is None:
                break
            if link := _named(model.links, name):
                if link is not self._link:
                    self._inherit(self._models.link(model, link))
                model = self._models.by_id.get(link.target)
            elif name not in (*_ITSELF, model.id):
                self._report(f"The model {model.id} has no relation {name}. Check the name.")
                model = None
        if model and self._models.derivations[model.id].failed:
            self.derivation.report(
                Code.UPSTREAM_FAILED, f"Reads {model.id}, which could not be traced. Fix that first."
            )
            return None
        return model

    def _operand(self, operand: Operand) -> Column:
        return self.field(operand) if isinstance(operand, str) else self.value(operand)

    def _in_formula(self, name: str, defined: Field | None) -> Column:
        """In `id: town, expr_calc: Upper(town)`, the name can only mean the base's column."""
        field = _named(self._model.fields, name)
        return self.field(name) if "." in name or (field and field is not defined) else self._raw(self._model, name)

    def _raw(self, model: Model, name: str) -> Column:
        base = self._models.bases[model.id]
        if (column := base.get(name)) is None:
            problem = "could come from several inputs" if base.holders(name) else f"is not in the base of {model.id}"
            lacks = None if base.holders(name) else name
            self._report(f"Column {name} {problem}. Check the name, or update the catalog.", lacks)
        return column or untraced(name)

    def _spelled(self, column: Column, text: str) -> Column:
        return written_at(column, Span.of(text, self.derivation.file, self.derivation.line))

    def _inherit(self, traced: Traced) -> None:
        self.joins |= dict.fromkeys(traced.joins)
        self._inherited = self._inherited or traced.problem

    def _report(self, message: str, lacks: str | None = None) -> None:
        self.derivation.report(Code.UNKNOWN_COLUMN, message, lacks=lacks)


def _named(items: Mapping[str, T], name: str) -> T | None:
    return items.get(name) or items.get(name.lower())


def _problem(findings: Sequence[Finding]) -> str | None:
    """Returns the cause, without its fix, of the first finding that would make the warehouse refuse a query."""
    return next((one.message.partition(". ")[0].rstrip(".") for one in findings if one.code in _STOPS_A_QUERY), None)
