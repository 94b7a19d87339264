"""Reads a pipeline's statements into datasets and the flows that fill them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain, groupby

from sqlglot import exp

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.guard import contained
from hexdlt.languages.sql.scope import World
from hexdlt.languages.sql.tokens import UnclosedTextError, tokenize
from hexdlt.model.detail import keeps_detail
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Kind
from hexdlt.model.placeholders import has_placeholder
from hexdlt.relational.derivation import Derivation
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.column_lists import Expectation
from hexdlt.sources.dlt.cursor import Cursor
from hexdlt.sources.dlt.datasets import Datasets, Defaults, Flow
from hexdlt.sources.dlt.headers import STREAMING_TABLE, Header, read_header
from hexdlt.sources.dlt.pipeline import Pipeline
from hexdlt.sources.dlt.python_files import PythonFiles
from hexdlt.sources.dlt.sql_files import parse_expression, read_sql_file
from hexdlt.sources.dlt.uncalled import uncalled_findings
from hexdlt.sources.modules import SourceModules


def read_declarations(
    pipeline: Pipeline, datasets: Datasets, world_at: Callable[[Defaults], World], masking: Collection[str]
) -> list[Finding]:
    """Adds the pipeline's datasets and flows to `datasets`, and returns the findings that belong to no dataset."""
    findings: list[Finding] = []
    flows: list[tuple[list[str], list[str], Flow]] = []
    python = _run_python(pipeline, world_at, masking)
    for header, flow, kind in chain(_in_sql(pipeline), python.declarations() if python else ()):
        if header.name is None:
            findings += flow.problems.findings
        elif kind is not Kind.TABLE:
            datasets.sink(kind, header.name[0], header.broker, flow.statement).flows.append(flow)
        elif header.declares:
            dataset = datasets.declare(header.name, header.temporary, flow.defaults, flow.statement)
            dataset.declared = True
            dataset.settings += header.settings
            dataset.made_as = header.made_as or (None if flow.python else STREAMING_TABLE)
            dataset.columns = dataset.columns or header.columns
            dataset.hides_columns |= header.hides_columns
            dataset.expects.update(*(_columns_in(one.text) for one in header.conditions))
            dataset.expects_more |= any(has_placeholder(one.text) for one in header.conditions)
            dataset.dropping += (_placed(one, flow.statement) for one in header.conditions if one.drops_rows)
            # Unknown names that are spelled alike share a dataset, and each is reported at its flow.
            if flow.query is not None or flow.python or flow.problems.findings or has_placeholder(dataset.name.dotted):
                dataset.flows.append(flow)
        else:
            flows.append((header.name, header.settings, flow))
    # A flow may come before its target, or in another file.
    for name, settings, flow in flows:
        target = datasets.find(name, flow.defaults) or datasets.declare(name, False, flow.defaults, flow.statement)
        target.flows.append(flow)
        target.settings += settings
    if python:
        cells = [cell for cell in (*pipeline.statements, *pipeline.modules) if cell.language == "python"]
        findings += [*python.findings, *uncalled_findings(cells, python.called)]
        names = {dataset.name.table.lower() for dataset in datasets.all()}
        if not (findings or pipeline.findings or any(map(has_placeholder, names))):
            python.lacks = lambda name: name.lower().strip("`") not in names
    return findings


def _placed(expectation: Expectation, statement: Statement) -> Expectation:
    if expectation.file:
        return expectation
    return expectation._replace(file=statement.file, line=statement.locate(expectation.line or 1))


def _columns_in(condition: str) -> list[str]:
    """Returns the columns that a condition names. A parse error loses no lineage here, so it gives no finding."""
    with contained(Derivation(None, None, None), lambda line: None):
        columns = parse_expression(tokenize(condition, DATABRICKS), condition).find_all(exp.Column)
        paths = [[part.name.lower() for part in column.parts] for column in columns]
        # Only a comparison checks the fields.
        names = [*(path[0] for path in paths), *(".".join(path) for path in paths if keeps_detail())]
        return [name for name in names if not has_placeholder(name)]
    return []


def _files(pipeline: Pipeline, language: str) -> list[list[Statement]]:
    statements = (statement for statement in pipeline.statements if statement.language == language)
    return [list(file) for _, file in groupby(statements, key=lambda statement: statement.file)]


def _in_sql(pipeline: Pipeline) -> Iterator[tuple[Header, Flow, Kind]]:
    for statements in _files(pipeline, "sql"):
        yield from ((header, flow, Kind.TABLE) for header, flow in read_sql_file(statements, pipeline.spec))


def _run_python(
    pipeline: Pipeline, world_at: Callable[[Defaults], World], masking: Collection[str]
) -> PythonFiles | None:
    if not (files := _files(pipeline, "python")):
        return None
    modules = SourceModules.stored(pipeline.spec.import_roots, pipeline.modules, pipeline.reads)
    python = PythonFiles(pipeline.spec, modules, world_at, masking)
    for cells in files:
        python.run(cells)
    return python


def declares_dataset(statement: Statement) -> bool:
    """Whether the statement declares a dataset, rather than a flow into one.

    Parameters are not filled in here, so the header may parse only in part. Errors are therefore ignored.
    """
    try:
        tokens = tokenize(statement.text, DATABRICKS)
    except UnclosedTextError as error:
        tokens = error.tokens
    header = Header()
    with suppress(SourceError):
        read_header(Cursor(tokens, statement.text), header)
    return bool(header.declares)
