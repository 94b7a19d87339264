"""Prints what OpenMetadata's own Python client reads from a server. It runs in that client's environment."""

import json
import os
import sys

from metadata.generated.schema.entity.data.chart import Chart
from metadata.generated.schema.entity.data.dashboard import Dashboard
from metadata.generated.schema.entity.data.dashboardDataModel import DashboardDataModel
from metadata.generated.schema.entity.data.pipeline import Pipeline
from metadata.generated.schema.entity.data.table import Table
from metadata.generated.schema.entity.services.connections.metadata.openMetadataConnection import OpenMetadataConnection
from metadata.generated.schema.security.client.openMetadataJWTClientConfig import OpenMetadataJWTClientConfig
from metadata.generated.schema.type.entityLineage import EntityLineage
from metadata.ingestion.ometa.ometa_api import OpenMetadata

FIELDS = {Table: ["columns"], DashboardDataModel: ["columns"], Dashboard: ["charts"], Chart: [], Pipeline: ["tasks"]}


def main(url):
    security = OpenMetadataJWTClientConfig(jwtToken=os.environ["OPENMETADATA_TOKEN"])
    client = OpenMetadata(
        OpenMetadataConnection(hostPort=f"{url}/api", authProvider="openmetadata", securityConfig=security)
    )
    entities, edges = {}, []
    for kind, fields in FIELDS.items():
        for entity in client.list_all_entities(kind, fields=fields):
            name = entity.fullyQualifiedName.root
            entities[name] = entity.model_dump(mode="json", exclude_none=True) | {"kind": kind.__name__}
            if kind in (Table, DashboardDataModel, Dashboard):
                lineage = EntityLineage(**client.get_lineage_by_name(kind, name, up_depth=1, down_depth=0))
                names = {node.id.root: node.fullyQualifiedName for node in lineage.nodes}
                for edge in lineage.upstreamEdges:
                    details = edge.lineageDetails.model_dump(mode="json", exclude_none=True)
                    edges.append(details | {"from": names[edge.fromEntity.root], "to": name})
    json.dump({"entities": entities, "edges": edges}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
