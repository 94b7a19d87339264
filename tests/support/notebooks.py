"""Traces cells in memory, with no files."""

from hexdlt.catalog.catalog_file import parse_catalog
from hexdlt.catalog.resolution import Catalog
from hexdlt.engine.tracing import trace
from hexdlt.exporters.graph_document import graph_document
from hexdlt.model.names import Connection
from hexdlt.sources.hex.project import Cell, Project
from tests.support.graphs import Lineage


def trace_cells(sources, platform, tables, database="shop", schema="sales"):
    """`sources` maps each cell's name, which is also its variable, to its SQL."""
    cells = tuple(
        Cell(name, "SQL", source=text, connection_id="c", variables=(name,)) for name, text in sources.items()
    )
    connection = Connection("c", "Warehouse", platform, None, database, schema)
    project = Project("project", None, "project.yaml", (connection,), cells)
    return Lineage(graph_document(trace([project], Catalog(parse_catalog({"tables": tables})))))
