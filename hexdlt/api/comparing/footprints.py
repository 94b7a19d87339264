"""What a source makes and reads, traced with no catalog. That is enough to tell which sources matter to each other."""

from collections.abc import Sequence
from typing import NamedTuple

from hexdlt.clients.catalog_loading import build_catalog
from hexdlt.engine.tracing import analyse_all
from hexdlt.model.graph import Fragment, Kind, Node
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source


class Footprint(NamedTuple):
    source: Source
    fragment: Fragment

    @property
    def tables(self) -> dict[str, Node]:
        """The tables that the source makes, by lower-case name."""
        return {node.name.lower(): node for node in self.fragment.nodes if node.kind is Kind.TABLE}

    @property
    def reads(self) -> set[str]:
        """The lower-case names of the other tables that it reads, which may lack their catalog or schema."""
        return {node.name.lower() for node in self.fragment.externals if node.kind is Kind.TABLE} - self.tables.keys()


def footprints(sources: Sequence[Source], settings: Settings) -> list[Footprint]:
    analyses = analyse_all(sources, build_catalog(settings, []))
    return [Footprint(source, analyses[source.source_id].fragment) for source in sources]
