"""All that a stand-in holds in hexdlt's services, as a flat mapping that two servers can be compared by.

A key is `(holder, field, *item)`. A holder is the lower-case full name of an entity, column or task, or a pair of
them for an edge. Ids, times and the store's id, which differ from one server to the next, are left out.
"""

import html
import re

from tests.support.openmetadata.schema import parts_of

PUBLISHED = ("dashboard/datamodels", "charts", "dashboards", "pipelines")

_STORE_ID = re.compile(r"(?<=hexdlt )\(?\w{6}\)?")
_LISTS = {"tags": "tagFQN"} | dict.fromkeys(("dataProducts", "charts", "dataModels", "owners"), "fullyQualifiedName")
_VALUES = "name displayName description sql sourceUrl chartType dataType dataTypeDisplay taskSQL downstreamTasks"


def live_entities(server):
    stored = (one for collection in PUBLISHED for one in server.entities.by_name[collection].values())
    return [server.entities.shown(one) for one in stored if not one["deleted"]]


def facts_of(server):
    facts = {}
    for entity in live_entities(server):
        for holder in (entity, *parts_of(entity)):
            facts |= _of_holder(holder)
    for ends, details in server.lineage.edges.items():
        source, target = map(server.entities.reference, ends)
        edge = (source["fullyQualifiedName"].lower(), target["fullyQualifiedName"].lower())
        facts |= {
            (edge, key): _STORE_ID.sub("", details[key])
            for key in ("source", "description", "sqlQuery")
            if key in details
        }
        facts |= {(edge, "pipeline"): details["pipeline"]["fullyQualifiedName"]} if "pipeline" in details else {}
        for entry in details["columnsLineage"]:
            for name in entry["fromColumns"]:
                facts[edge, "mapping", name.lower(), entry["toColumn"].lower()] = (name, entry["toColumn"])
    return facts


def _of_holder(holder):
    name = holder["fullyQualifiedName"].lower()
    facts = {(name, key): holder[key] for key in (*_VALUES.split(), "certification") if holder.get(key)}
    if "description" in holder:
        facts[name, "description"] = html.unescape(holder["description"])
    for key, identity in _LISTS.items():
        items = (item for item in holder.get(key, ()) if not item.get("deleted"))
        facts |= {(name, key, item.get(identity) or item["id"]): True for item in items}
    for key in holder.keys() & {"columns", "children", "tasks"}:
        facts[name, "order"] = [part["name"] for part in holder[key]]
    return facts
