"""Reads the statements of a SQL file into headers and flows."""

from collections.abc import Iterable, Iterator

from sqlglot import exp
from sqlglot.tokens import Token

from hexdlt.languages.sql.constants import constant_text
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.parser import parse_statement, report_placeholders
from hexdlt.languages.sql.tokens import UnclosedTextError, synthetic, tokenize, word
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.model.names import split_name
from hexdlt.model.placeholders import as_written, explain, has_placeholder
from hexdlt.model.recipes import Step
from hexdlt.relational.derivation import Derivation
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import text_of
from hexdlt.sources.dlt.cursor import Cursor
from hexdlt.sources.dlt.datasets import Defaults, Flow
from hexdlt.sources.dlt.headers import Header, read_header
from hexdlt.sources.dlt.specs import Spec, named_parameters
from hexdlt.sources.parameters import Parameters

# The first words of statements that are harmless in a notebook and declare nothing.
_OTHER_STATEMENTS = frozenset(
    "SELECT WITH CREATE DROP ALTER INSERT UPDATE DELETE MERGE DESCRIBE DESC SHOW EXPLAIN GRANT REVOKE REFRESH "
    "OPTIMIZE VACUUM ANALYZE COMMENT DECLARE RESET TRUNCATE LIST %".split()
)


def read_sql_file(statements: Iterable[Statement], spec: Spec) -> Iterator[tuple[Header, Flow]]:
    parameters = Parameters(spec.configuration)
    defaults = Defaults.of(spec)
    for statement in statements:
        text = parameters.fill(statement.text)
        if parameters.read_set(text):
            continue
        header = Header()
        flow = Flow(statement, defaults, Derivation(None, statement.file, statement.line))
        with contained(flow.problems, statement.locate):
            defaults = _read_statement(text, header, flow, spec)
        yield header, flow


def _read_statement(text: str, header: Header, flow: Flow, spec: Spec) -> Defaults:
    """Fills in `header` and `flow`, and returns the defaults for the statements that follow."""
    try:
        tokens, unclosed = tokenize(text, DATABRICKS), None
    except UnclosedTextError as error:
        # What comes before the quote still names the dataset.
        tokens, unclosed = error.tokens, error
    cursor = Cursor(tokens, text)
    if cursor.take("USE") and not unclosed:
        return _use(cursor, flow.defaults, spec)
    try:
        is_declaration = read_header(cursor, header)
    except SourceError as error:
        raise unclosed or error from None
    finally:
        if header.name_expression:
            header.name = _identifier(header.name_expression, text, spec) or None
    if unclosed:
        raise unclosed
    if not is_declaration and tokens and Cursor(tokens, text).word() not in _OTHER_STATEMENTS:
        raise cursor.error("CREATE, APPLY CHANGES, SET or USE")
    verbs = [word(token) for token in tokens] if not is_declaration else []
    if verbs[:1] in (["INSERT"], ["MERGE"], ["CREATE"]) and "SELECT" in verbs and "FUNCTION" not in verbs:
        message = "A pipeline does not run this statement, so it is not traced. Declare a dataset or a flow instead."
        flow.problems.report(Code.NO_DATASETS, message)
    for column in [column for column in header.columns if has_placeholder(column.name)]:
        flow.problems.report(*explain(column.name))
        header.columns.remove(column)
        header.hides_columns = True
    flow.by_name = header.is_flow
    if header.query is not None:
        report_placeholders(header.query, text, flow.problems, flow.statement.locate)
        flow.query = parse_statement(header.query, text, DATABRICKS)
        if not isinstance(flow.query, exp.Query | exp.Values):
            raise SourceError(Code.PARSE_ERROR, "The statement does not parse: expected a query.", header.query[0].line)
    for how, words, (tokens, _) in header.changes:
        report_placeholders(tokens, text, flow.problems, flow.statement.locate)
        step = Step(
            as_written(f"{words} {text_of(tokens, text)}"), flow.statement.file, flow.statement.locate(tokens[0].line)
        )
        flow.changes.append((how, step._replace(text=step.text.removeprefix("WHERE ")), parse_expression(tokens, text)))
    if header.uses_own:
        flow.uses_own = parse_expression(header.uses_own, text)
    return flow.defaults


def parse_expression(tokens: list[Token], text: str) -> exp.Expr:
    opener, closing = (synthetic(bracket, DATABRICKS, tokens[0]) for bracket in "()")
    return parse_statement([*opener, *tokens, *closing], text, DATABRICKS)


def _identifier(tokens: list[Token], text: str, spec: Spec) -> list[str]:
    return split_name(constant_text(parse_expression(tokens, text), named_parameters(spec)))


def _use(cursor: Cursor, defaults: Defaults, spec: Spec) -> Defaults:
    kind = cursor.take("CATALOG", "SCHEMA", "DATABASE", "NAMESPACE") if len(cursor.tokens) > 2 else None
    if cursor.word() == "IDENTIFIER" and cursor.word(1) == "(":
        cursor.skip()
    rest = cursor.tokens[cursor.position :]
    if cursor.word() == "(" or (rest and not cursor.word().isidentifier() and rest[0].token_type.name != "IDENTIFIER"):
        parts = _identifier(rest, cursor.text, spec)
    else:
        parts = cursor.name()
    if not parts:
        raise cursor.error("a name")
    if kind == "CATALOG":
        return defaults.using(parts[-1], None)
    return defaults.using(parts[-2] if len(parts) > 1 else None, parts[-1])
