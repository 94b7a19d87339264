"""How a change can contradict a dataset's own declaration."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot.tokens import Token

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.tokens import UnclosedTextError, tokenize
from hexdlt.model.errors import SourceError
from hexdlt.model.graph import Node
from hexdlt.model.summary import display_name
from hexdlt.queries.diff.versions import Version, lost_columns
from hexdlt.sources.dlt.cursor import Cursor
from hexdlt.sources.dlt.headers import Header, read_header
from hexdlt.sources.dlt.pipeline import Statement


def contradictions(node: Node, old: Version, new: Version) -> Iterator[str]:
    earlier = old.nodes.get(node.id)
    declared = _declarations(node, new) if len(node.places) > 1 else []
    if len(declared) > 1 and not (earlier and len(_declarations(earlier, old)) > 1):
        yield f"Is declared more than once, at {' and '.join(f'{one.file}:{one.line}' for one in declared)}."
    for name in lost_columns(earlier, node) if earlier and node.expects else ():
        if name.lower() in node.expects:
            yield f"An expectation, partitioning or clustering needs {display_name(node)}.{name}, which is gone."


def _declarations(node: Node, version: Version) -> list[Statement]:
    """Flows fill a dataset too, and it may have any number of those."""
    found = []
    for statement in version.statements(node):
        header = Header()
        # Parameters are not filled in here, so the header may not read to its end.
        with suppress(SourceError):
            read_header(Cursor(_tokens(statement), statement.text), header)
        found += [statement] if header.declares else []
    return found


def _tokens(statement: Statement) -> list[Token]:
    try:
        return tokenize(statement.text, DATABRICKS)
    except UnclosedTextError as error:
        return error.tokens
