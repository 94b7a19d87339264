"""The source that makes each of a pipeline's datasets, as it may be shown in the catalog."""

from collections.abc import Iterable
from functools import cached_property

from hexdlt.dlt.pipeline import Pipeline, Statement
from hexdlt.graph import Graph, Node
from hexdlt.openmetadata.mapper import Options
from hexdlt.openmetadata.published_python import PythonFile
from hexdlt.sql.dialects import DATABRICKS

MAX_CHARACTERS = 30_000


class DatasetSources:
    """It is the source as written, so that no value of the pipeline's configuration is in it."""

    def __init__(self, pipeline: Pipeline, graph: Graph, options: Options) -> None:
        self._graph = graph
        self._options = options
        self._sql: dict[tuple[str, int], list[Statement]] = {}
        cells: dict[str, list[Statement]] = {}
        for statement in (*pipeline.statements, *pipeline.modules):
            if statement.language == "sql":
                self._sql.setdefault(statement.place, []).append(statement)
            elif statement not in cells.setdefault(statement.file, []):
                cells[statement.file].append(statement)
        names = self._names if options.mask_literals and cells else None
        self._python = {file: PythonFile(statements, names) for file, statements in cells.items()}

    def of(self, datasets: Iterable[Node]) -> str | None:
        places = list(dict.fromkeys(place for node in datasets for place in node.places))
        # Statements that share a line cannot be told apart.
        statements = (self._sql[place][0] for place in places if len(self._sql.get(place, ())) == 1)
        sql = ";\n\n".join(self._options.shown(statement.text, DATABRICKS) for statement in statements)
        python = (
            self._python[file].excerpt([line for other, line in places if other == file])
            for file in dict(places)
            if file in self._python
        )
        text = "\n\n".join(filter(None, (sql, *python)))
        return f"{text[:MAX_CHARACTERS]}\n-- The rest is cut." if len(text) > MAX_CHARACTERS else text or None

    @cached_property
    def _names(self) -> frozenset[str]:
        """Those of tables and columns, which Python spells as strings. They are in the catalog anyway."""
        nodes = self._graph.nodes.values()
        tables = (node.name.split(".") for node in nodes if node.table or node.file)
        dotted = (".".join(parts[start:]) for parts in tables for start in range(len(parts)))
        return frozenset(name.lower() for name in (*dotted, "*", *(c.name for node in nodes for c in node.columns)))
