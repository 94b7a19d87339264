"""Finds the source text that makes each of a pipeline's datasets, in the form that OpenMetadata may show."""

import re
from collections.abc import Iterator, Sequence

from hexdlt.exporters.openmetadata.formulas import Formulas
from hexdlt.exporters.openmetadata.mapper import Options
from hexdlt.exporters.openmetadata.published_python import PythonFile
from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.model.graph import Node
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.pipeline import Pipeline

MAX_CHARACTERS = 30_000


class DatasetSources:
    """Gives datasets' SQL and Python as written, so that no value from the pipeline's configuration appears in it."""

    def __init__(self, pipeline: Pipeline, options: Options, formulas: Formulas) -> None:
        self._options = options
        self._sql: dict[tuple[str, int], list[Statement]] = {}
        cells: dict[str, list[Statement]] = {}
        for statement in (*pipeline.statements, *pipeline.modules):
            if statement.language == "sql":
                self._sql.setdefault(statement.place, []).append(statement)
            elif statement not in cells.setdefault(statement.file, []):
                cells[statement.file].append(statement)
        names = formulas.names if options.mask_literals and cells else None
        self._python = {file: PythonFile(statements, names) for file, statements in cells.items()}

    def of(self, datasets: Sequence[Node]) -> str | None:
        places = list(dict.fromkeys(place for node in datasets for place in node.places))
        statements = dict.fromkeys(statement.text for node in datasets for statement in self._statements_of(node))
        sql = ";\n\n".join(self._options.shown(statement, DATABRICKS) for statement in statements)
        python = (
            self._python[file].excerpt([line for other, line in places if other == file])
            for file in dict(places)
            if file in self._python
        )
        text = "\n\n".join(filter(None, (sql, *python)))
        return f"{text[:MAX_CHARACTERS]}\n-- The rest is cut." if len(text) > MAX_CHARACTERS else text or None

    def _statements_of(self, dataset: Node) -> Iterator[Statement]:
        """Yields a dataset's SQL statements. Several on one line are told apart by the name of their target."""
        name = re.escape(dataset.name.rpartition(".")[2])
        declares = re.compile(rf"(?i)\b(?:TABLE|VIEW|INTO)\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:\S*\.)?`?{name}(?![\w.])")
        for place in dataset.places:
            statements = self._sql.get(place, ())
            yield from (one for one in statements if len(statements) == 1 or declares.search(one.text))
