"""The addresses of entities' pages in OpenMetadata's own UI."""

from collections.abc import Iterable
from urllib.parse import quote

from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.ledger import Ledger
from hexdlt.exporters.openmetadata.wanted import DASHBOARD, PIPELINE, End
from hexdlt.model.graph import Node
from hexdlt.settings import OpenMetadataSettings


def own_page(ledger: Ledger, settings: OpenMetadataSettings) -> str | None:
    """Returns the page of the dashboard or pipeline that a source was published as."""
    live = (record.end for record in ledger.entities.values() if record.is_live and not record.retired)
    return next((_page(end, settings) for end in live if end.kind in (DASHBOARD, PIPELINE)), None)


def table_pages(ledger: Ledger, nodes: Iterable[Node], settings: OpenMetadataSettings) -> dict[str, str]:
    """Returns the page of each table that one of a source's published edges ends at, by node id."""
    ends = (end for claim in ledger.claims.values() for end in (claim.edge.source, claim.edge.target))
    tables = {end.fqn.lower(): end for end in ends if end.kind == "table"}
    names = {
        node.id: fqn(*filter(None, (name.service, name.database, name.schema, name.table))).lower()
        for node in nodes
        if (name := node.table)
    }
    return {node_id: _page(tables[name], settings) for node_id, name in names.items() if name in tables}


def _page(end: End, settings: OpenMetadataSettings) -> str:
    return f"{settings.site}/{end.kind}/{quote(end.fqn, safe='')}"
