"""Follows the SQL of a script one statement at a time, so that one that cannot be followed loses only its own table."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp
from sqlglot.tokens import Token

from hexdlt.languages.pyspark.frames import Frame
from hexdlt.languages.pyspark.spark_session import WithViews
from hexdlt.languages.sql.alterations import ColumnChange, alteration_of, in_standard_form, renames_as_alters
from hexdlt.languages.sql.blocks import body_of, without_control_flow
from hexdlt.languages.sql.dialects import BIGQUERY, DATABRICKS, SNOWFLAKE, SQLSERVER, Rules
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.parser import report_placeholders
from hexdlt.languages.sql.preparing import MAX_NESTING
from hexdlt.languages.sql.queries import statement_scope
from hexdlt.languages.sql.scope import Scope
from hexdlt.languages.sql.script import Session, name_of
from hexdlt.languages.sql.tokens import STRINGS, UnclosedTextError, split_statements, synthetic, top_level, word
from hexdlt.languages.sql.write_syntax import Head, head_of, table_named, with_directory_as_table
from hexdlt.languages.sql.writes import Mode
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code, Finding
from hexdlt.model.graph import Broker, Kind
from hexdlt.model.names import TableName
from hexdlt.model.placeholders import Reason, placeholder
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.relation import OPAQUE, Relation
from hexdlt.sources.scripts.cells import has_sql_write
from hexdlt.sources.scripts.session_state import SessionState
from hexdlt.sources.scripts.sql_branches import SqlBranches
from hexdlt.sources.scripts.written_tables import Tables

_MAY_MATTER = re.compile(
    r"\b(?:ALTER|CACHE|CALL|COPY|CREATE|DECLARE|DELETE|DROP|EXEC|EXECUTE|INSERT|INTO|MERGE|SET|TABLE|UPDATE|USE"
    r"|BEGIN|DO|ELSE|END|LOOP|REPEAT|THEN)\b",
    re.IGNORECASE,
)
_SET_STATE = frozenset({"CACHE", "DECLARE", "DROP", "SET", "USE"})
_MAX_BODIES = 5


class Place(NamedTuple):
    """Where some SQL is written, and what the Python around it adds."""

    file: str | None
    locate: Callable[[int], int | None]
    bind: Callable[[exp.Expr, Scope], None] | None = None
    views: Mapping[str, Frame] = {}
    parameters: Mapping[str, str] = {}
    is_conditional: bool = False
    """Whether the Python may skip the SQL, or catch its error."""

    def below(self, line: int, lines_match: bool) -> "Place":
        """Returns the place of SQL that is held in a string, which begins at `line`."""
        return self._replace(locate=lambda inner: self.locate(line + (inner - 1) * lines_match))


class _Write(NamedTuple):
    parts: Sequence[str]
    derivation: Derivation
    relation: Relation
    mode: Mode


class SqlStatements:
    """The SQL session of one task. It is also that session's `Warehouse`."""

    def __init__(self, rules: Rules, tables: Tables) -> None:
        self.tables = tables
        self.session = Session(rules, self, Derivation(None, None, None), lambda line: None)
        self._rules = rules
        self.branches = SqlBranches(self.state, self._restore_after_branch, has_end_if=rules is not SQLSERVER)
        self._views: Mapping[str, Frame] = {}
        self._parameters: Mapping[str, str] = {}
        self._writes: list[_Write] = []

    def run(self, text: str, place: Place, depth: int = 0) -> None:
        if not _MAY_MATTER.search(text):
            return
        try:
            statements, error = split_statements(text, self._rules), None
        except UnclosedTextError as unclosed:
            # What comes before the quote still names the table.
            statements, error = [unclosed.tokens], unclosed
        except SourceError as too_large:
            self.tables.written.builder.findings.append(too_large.finding(place.file or ""))
            return
        for whole in filter(None, statements):
            tokens = without_control_flow(whole)
            for name in self.branches.enter(whole[: len(whole) - len(tokens)]):
                message = f"This loop changes {name}, so the names of its later turns are not known. Write them out."
                finding = Finding(Code.DYNAMIC_CODE, message, None, place.file, place.locate(whole[0].line))
                self.tables.written.builder.findings.append(finding)
            if tokens:
                self._statement(tokens, text, place, depth, error)
            self.branches.leave(tokens)
            if len(whole) == 2 and word(whole[0]) == "END" and whole[1].token_type in STRINGS and depth < MAX_NESTING:
                # SQL Server's tokenizer leaves all after END in one token, as in `END ELSE BEGIN INSERT ...`.
                rest = text[whole[0].end + 1 : whole[1].end + 1]
                self.run(rest, place.below(whole[0].line, lines_match=True), depth + 1)

    def state(self) -> SessionState:
        scalars, temporary = self.session.holdings()
        return SessionState(self.tables.namespace, dict(self.session.variables), dict(scalars), dict(temporary))

    def restore(self, state: SessionState) -> None:
        self.tables = self.tables._replace(namespace=state.namespace)
        scalars, temporary = self.session.holdings()
        for held in (self.session.variables, scalars, temporary):
            held.clear()
        self.session.variables.update(state.variables)
        scalars.update(state.scalars)
        temporary.update(state.temporary)

    @property
    def _variables(self) -> Mapping[str, str]:
        return {**self._parameters, **self.session.variables}

    def table(self, parts: Sequence[str], derivation: Derivation, line: int | None) -> Relation:
        return WithViews(self.tables, self._views).table(parts, derivation, line)

    def matching(self, parts: Sequence[str]) -> Sequence[TableName]:
        return self.tables.written.builder.lookups.matching(self.tables.namespace.complete(parts))

    def storage(self, kind: Kind, name: str, derivation: Derivation, broker: Broker | None = None) -> Relation:
        return self.tables.storage(kind, name, derivation, broker)

    def use(self, database: str | None, schema: str | None) -> None:
        if self._rules is DATABRICKS and database and not schema:
            schema = "default"
        self.tables = self.tables._replace(namespace=self.tables.namespace.using(database, schema))

    def columns(self, parts: Sequence[str]) -> Relation:
        return OPAQUE if _is_path(parts) else self.tables.written.columns(self.tables.namespace.complete(parts))

    def write(self, parts: Sequence[str], derivation: Derivation, relation: Relation, mode: Mode) -> bool:
        self._writes.append(_Write(parts, derivation, relation, mode))
        return True

    def _restore_after_branch(self, state: SessionState) -> None:
        before = self.state().temporary
        self.restore(state)
        for name, table in state.temporary.items():
            if before.get(name) != table:
                self.session.on_temporary(name, *table)

    def _statement(self, tokens: list[Token], text: str, place: Place, depth: int, error: SourceError | None) -> None:
        derivation = Derivation(None, place.file, place.locate(tokens[0].line))
        self._views, self._parameters, self._writes = place.views, place.parameters, []
        head = None
        with contained(derivation, place.locate):
            tokens = with_directory_as_table(tokens, self._rules)
            head = head_of(tokens)
            if error:
                raise error
            self._follow(tokens, text, head, place, derivation, depth)
        if place.is_conditional or self.branches.is_undecided:
            for one in (derivation, *(write.derivation for write in self._writes)):
                one.make_conditional()
        self._record(tokens, text, head, derivation)

    def _follow(
        self, tokens: list[Token], text: str, head: Head | None, place: Place, derivation: Derivation, depth: int
    ) -> None:
        def prepare(statement: exp.Expr, scope: Scope) -> None:
            report_placeholders(tokens, text, scope.context.derivation, place.locate)
            if place.bind:
                place.bind(statement, scope)

        alteration = alteration_of(tokens, self._rules)
        routine = _as_procedure(tokens, self._rules)
        if depth < _MAX_BODIES and (body := body_of(routine or tokens, text, self._rules, self._variables)):
            self.run(body.text, place.below(body.line, body.lines_match), depth + 1)
            self._writes = []
        elif renames := renames_as_alters(tokens):
            self.run(renames, place.below(tokens[0].line, lines_match=False), depth + 1)
            self._writes = []
        elif routine and (language := _foreign_language(routine)):
            message = f"This routine may write a table, but hexdlt does not read {language} inside SQL."
            derivation.report(Code.DYNAMIC_CODE, f"{message} Write the statements in SQL.")
        elif alteration and not alteration.keeps_columns:
            parts = self._parts(alteration.name, text, derivation)
            for action in alteration.actions:
                if isinstance(action, list):
                    self._statement(action, text, place, depth, None)
                    self._writes = []
                else:
                    self._change_column(parts, action, derivation)
        elif head or _matters(in_standard_form(tokens, self._rules)):
            self.session.at(derivation, place.locate).execute(tokens, text, prepare)

    def _change_column(self, parts: list[str], change: ColumnChange | None, derivation: Derivation) -> None:
        if change is None or not parts or _is_path(parts):
            message = "This ALTER is not followed, so the table's columns may differ from those that are traced."
            derivation.report(Code.UNKNOWN_COLUMNS, f"{message} Make the table in its final form.")
        elif self.session.is_temporary(parts):
            name = ".".join(parts).lower()
            name = name if name in (temporary := self.state().temporary) else parts[-1].lower()
            self.session.keep_temporary(name, change.applied(temporary[name][0]), temporary[name][1])
        else:
            self.tables.written.alter(self.tables.namespace.complete(parts), change, derivation)

    def _record(self, tokens: list[Token], text: str, head: Head | None, derivation: Derivation) -> None:
        """Passes a statement's writes on, or else says what was lost with it."""
        written, verb = self.tables.written, word(tokens[0])
        if head and not self._writes and (derivation.failed or not head.temporary):
            self._record_untraced(head, text, derivation)
        elif verb == "USE" and derivation.failed:
            self.use(*[placeholder(Reason.COMPUTED, "a USE statement that does not parse")] * 2)
        elif not (head or self._writes or verb in _SET_STATE):
            self._report(derivation)
        for parts, own, relation, mode in self._writes:
            if _is_path(parts):
                written.store(Kind.PATH, parts[1], None, own, relation)
            else:
                written.write(self.tables.namespace.complete(parts), own, relation, mode)

    def _parts(self, name: list[Token], text: str, derivation: Derivation) -> list[str]:
        """Returns the parts of a table's name, or none if it does not parse."""
        with suppress(SourceError):
            scope = statement_scope(self._rules, self, derivation, lambda line: None, self._variables, None)
            return name_of(table_named(name, text, self._rules), scope)
        return []

    def _record_untraced(self, head: Head, text: str, derivation: Derivation) -> None:
        parts = self._parts(head.name, text, derivation)
        if not parts:
            self._report(derivation)
        elif head.temporary:
            self.session.keep_temporary(".".join(parts).lower(), OPAQUE, [derivation])
        elif not self.session.is_temporary(parts) and not parts[-1].startswith(("#", "@")):
            mode = (Mode.CREATE_IF_MISSING if head.if_missing else Mode.CREATE) if head.creates else Mode.CHANGE
            self.write(parts, derivation, OPAQUE, mode)

    def _report(self, derivation: Derivation) -> None:
        ours = (Code.UNKNOWN_TABLE, Code.AMBIGUOUS_TABLE, Code.UNKNOWN_COLUMN)
        self.tables.written.builder.findings += [one for one in derivation.findings if one.code not in ours]


def _matters(tokens: list[Token]) -> bool:
    """Whether a statement that has no `Head` may still write, or change what later ones mean."""
    verb, words = word(tokens[0]), [word(tokens[at]) for at in top_level(tokens)]
    if verb == "ALTER":
        changes = {"AS", "RENAME", "SWAP"} & set(words) or ("ADD" in words and "CONSTRAINT" not in words)
        return words[1:2] in (["TABLE"], ["VIEW"]) and bool(changes) and "PARTITION" not in words
    if verb in ("SELECT", "WITH", "FROM"):
        return "INTO" in words or "INSERT" in words
    return verb in _SET_STATE or verb in ("CALL", "EXEC", "EXECUTE")


def _as_procedure(tokens: list[Token], rules: Rules) -> list[Token] | None:
    """Returns a procedure or a DO as it is, and a function as a procedure if its body may write. Else None."""
    words = [word(token) for token in tokens[:5]]
    if words[0] == "DO" or (words[0] == "CREATE" and "PROCEDURE" in words):
        return tokens
    if words[0] != "CREATE" or "FUNCTION" not in words or rules in (DATABRICKS, SNOWFLAKE, BIGQUERY):
        # The functions of these three cannot write.
        return None
    if not any(token.token_type in STRINGS and has_sql_write(token.text) for token in tokens):
        return None
    return [*synthetic("CREATE PROCEDURE", rules, tokens[0]), *tokens[words.index("FUNCTION") + 1 :]]


def _foreign_language(routine: list[Token]) -> str | None:
    named = (after.text.lower() for before, after in pairwise(routine) if word(before) == "LANGUAGE")
    return next((name for name in named if name not in ("sql", "plpgsql")), None)


def _is_path(parts: Sequence[str]) -> bool:
    return len(parts) == 2 and "/" in parts[1]
