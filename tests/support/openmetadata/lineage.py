"""How OpenMetadata keeps lineage: its LineageRepository."""

import copy

from tests.support.openmetadata.schema import refusal, require, walk

_SOURCES = "Manual ViewLineage QueryLineage PipelineLineage DashboardLineage DbtLineage SparkLineage OpenLineage"
_FIELDS = "sqlQuery columnsLineage pipeline description source createdAt createdBy updatedAt updatedBy"


class Lineage:
    def __init__(self, entities):
        self.edges = {}
        """Details, by the ids of the two ends. There is one edge for each pair."""
        self._entities = entities
        entities.on_columns_changed, entities.on_purged = self._follow_columns, self._purge

    def put(self, edge, user):
        """addLineage, which replaces the details whoever wrote them."""
        entities, version = self._entities, self._entities.version
        source, target = (entities.by_id(edge[end]["id"], edge[end]["type"]) for end in ("fromEntity", "toEntity"))
        details = {"source": "Manual"} | edge.get("lineageDetails", {})
        require(details.keys() <= {*_FIELDS.split(), *["tempLineageTables"] * (version != "1.10")})
        require(details["source"] in _SOURCES.split())
        prior = self.edges.get((source["id"], target["id"]), {})
        if pipeline := details.get("pipeline"):
            # resolveEdgePipeline: only 2.0 lets an edge keep a pipeline that has been deleted since.
            is_kept = version == "2.0" and prior.get("pipeline", {}).get("id") == pipeline["id"]
            details["pipeline"] = entities.reference(entities.by_id(pipeline["id"], "pipeline", is_kept)["id"])
        # validateLineageDetails drops what is invalid, and answers 200.
        is_source, is_target = self._has_child(source), self._has_child(target)
        entries = (
            entry | {"fromColumns": list(filter(is_source, entry["fromColumns"]))}
            for entry in details.get("columnsLineage", ())
            if is_target(entry["toColumn"])
        )
        details["columnsLineage"] = [entry for entry in entries if entry["fromColumns"]]
        # applyTemporalFields
        creator = prior.get("createdBy", user) if version == "2.0" else user
        self.edges[source["id"], target["id"]] = details | {"createdBy": creator, "updatedBy": user}

    def get(self, source_id, target_id):
        if (source_id, target_id) not in self.edges:
            raise refusal(404, f"Lineage edge not found between {source_id} and {target_id}")
        return {"edge": copy.deepcopy(self.edges[source_id, target_id])}

    def delete(self, source_id, target_id):
        self.get(source_id, target_id)
        del self.edges[source_id, target_id]

    def around(self, root, upstream_depth, downstream_depth):
        """getLineage. LineageResourceTest.put_delete_lineage_200 has the depths."""
        require(max(upstream_depth, downstream_depth) <= 3, "The depth must be at most 3")
        upstream, downstream = self._walk(root["id"], upstream_depth, 1), self._walk(root["id"], downstream_depth, 0)
        ids = {edge[end] for edge in (*upstream, *downstream) for end in ("fromEntity", "toEntity")} - {root["id"]}
        return {
            "entity": self._entities.reference(root["id"]),
            "nodes": [self._entities.reference(one) for one in sorted(ids)],
            "upstreamEdges": upstream,
            "downstreamEdges": downstream,
        }

    def _walk(self, start, depth, near_end):
        found = []
        for ends, details in self.edges.items() if depth else ():
            # findFromPipeline and findToPipeline: a pipeline stands in for the near end of each edge that names it.
            if start in (ends[near_end], details.get("pipeline", {}).get("id")):
                far = ends[1 - near_end]
                source, target = (far, start) if near_end else (start, far)
                found.append({"fromEntity": source, "toEntity": target, "lineageDetails": copy.deepcopy(details)})
                found += self._walk(far, depth - 1, near_end)
        return found

    def _has_child(self, entity):
        """getChildrenNames: columns at any depth, or a dashboard's charts. Case counts, and the prefix is optional."""
        prefix = f"{entity['fullyQualifiedName']}."
        children = (*walk(entity.get("columns")), *self._entities.shown(entity).get("charts", ()))
        names = {child["fullyQualifiedName"].replace(prefix, "") for child in children}
        return lambda name: name.replace(prefix, "") in names

    def _follow_columns(self, table, renamed, dropped):
        """updateColumnLineage. In 1.x it passes over edges that lead from the table to anything but a table."""
        entities = self._entities
        for (source, target), details in self.edges.items():
            reaches = entities.version == "2.0" or entities.reference(target)["type"] == "table"
            if table["id"] not in (source, target) or not reaches:
                continue
            entries = [
                entry
                | {
                    "toColumn": renamed.get(entry["toColumn"], entry["toColumn"]),
                    "fromColumns": [renamed.get(name, name) for name in entry["fromColumns"] if name not in dropped],
                }
                for entry in details["columnsLineage"]
                if entry["toColumn"] not in dropped
            ]
            if entries != details["columnsLineage"]:
                details["columnsLineage"] = [entry for entry in entries if entry["fromColumns"]]
                # Until October 2026 it also puts the table's DDL, or nothing, in place of the edge's SQL.
                details.pop("sqlQuery", None)
                details |= {"sqlQuery": table["schemaDefinition"]} if "schemaDefinition" in table else {}

    def _purge(self, entity_id):
        """EntityRepository.cleanup, and PipelineRepository.entitySpecificCleanup."""
        for ends, details in list(self.edges.items()):
            if entity_id in (*ends, details.get("pipeline", {}).get("id")):
                del self.edges[ends]
