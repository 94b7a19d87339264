"""The graph as OpenLineage events: one finished run for each dataset or cell that hexdlt saw being made."""

import uuid
from collections.abc import Iterator
from datetime import datetime

from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import (
    DatasetFacet,
    JobFacet,
    documentation_dataset,
    documentation_job,
    ownership_dataset,
    ownership_job,
)
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.facet_v2 import schema_dataset as schema
from openlineage.client.serde import Serde

from hexdlt.model.columns import Ref
from hexdlt.model.counts import is_derived
from hexdlt.model.display import display_name
from hexdlt.model.graph import Kind, Node
from hexdlt.queries.graph_index import GraphIndex, SourceInfo
from hexdlt.version import __version__

PRODUCER = f"urn:hexdlt:{__version__}"


def openlineage_events(index: GraphIndex, time: datetime) -> Iterator[str]:
    """Yields an OpenLineage event, as one line of JSON, for each dataset or cell that a source makes."""
    nodes = index.graph.nodes

    def field(reference: Ref, kind: str) -> lineage.InputField:
        return lineage.InputField(*_identity(nodes[reference[0]]), reference[1], [lineage.Transformation(kind)])

    for node in filter(is_derived, nodes.values()):
        columns = lineage.ColumnLineageDatasetFacet(
            {
                one.name: lineage.Fields([field(ref, "DIRECT") for ref in one.inputs])
                for one in node.columns
                if one.inputs
            },
            [field(reference, "INDIRECT") for reference in node.uses],
            producer=PRODUCER,
        )
        namespace, name = _identity(node)
        event = RunEvent(
            eventType=RunState.COMPLETE,
            eventTime=time.isoformat(),
            producer=PRODUCER,
            run=Run(str(uuid.uuid5(uuid.NAMESPACE_URL, f"{node.id!a} {time.isoformat()}"))),
            job=Job(f"hexdlt.{index.source_of[node.id].source_id.replace('/', '.')}", name, _job_facets(node, index)),
            inputs=[
                InputDataset(*_identity(nodes[one]), facets=_dataset_facets(nodes[one], index)) for one in node.inputs
            ],
            outputs=[OutputDataset(namespace, name, facets=_dataset_facets(node, index) | {"columnLineage": columns})],
        )
        yield Serde.to_json(event)


def _identity(node: Node) -> tuple[str, str]:
    """Returns the namespace and the name that identify a node in OpenLineage."""
    if node.kind is Kind.TABLE:
        return node.service or "warehouse" if node.resolved else "unresolved", node.name
    if node.kind is Kind.PATH:
        scheme, separator, rest = node.name.partition("://")
        bucket, _, path = rest.partition("/")
        return (f"{scheme}://{bucket}", path or "/") if separator else ("file", node.name)
    if node.kind is Kind.TOPIC:
        return "kafka", node.name
    return "hex" if node.kind is Kind.CELL else "dlt", node.id.partition(":")[2].replace("/", ".")


def _description(node: Node, info: SourceInfo) -> str:
    """Describes a node for people. A cell's name is made of ids, which survive a new title but are not readable."""
    what = f"{node.cell_type} cell" if node.cell_type else node.kind.value
    return " ".join(
        filter(None, (f"{display_name(node)}: {what} in the {info.kind.long_noun} {info.title}.", info.link))
    )


def _job_facets(node: Node, index: GraphIndex) -> dict[str, JobFacet]:
    info = index.source_of[node.id]
    facets: dict[str, JobFacet] = {
        "documentation": documentation_job.DocumentationJobFacet(_description(node, info), producer=PRODUCER)
    }
    if info.owner:
        owners = [ownership_job.Owner(f"user:{info.owner}")]
        facets["ownership"] = ownership_job.OwnershipJobFacet(owners, producer=PRODUCER)
    return facets


def _dataset_facets(node: Node, index: GraphIndex) -> dict[str, DatasetFacet]:
    fields = [schema.SchemaDatasetFacetFields(column.name, column.type) for column in node.columns]
    facets: dict[str, DatasetFacet] = {"schema": schema.SchemaDatasetFacet(fields, producer=PRODUCER)}
    # A table may have a description and owners in the catalog already, which these would replace.
    if node.kind in (Kind.CELL, Kind.TEMPORARY) and (info := index.source_of.get(node.id)):
        text = _description(node, info)
        facets["documentation"] = documentation_dataset.DocumentationDatasetFacet(text, producer=PRODUCER)
        if info.owner:
            owners = [ownership_dataset.Owner(f"user:{info.owner}")]
            facets["ownership"] = ownership_dataset.OwnershipDatasetFacet(owners, producer=PRODUCER)
    return facets
