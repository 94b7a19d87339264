"""How OpenMetadata stores, updates and deletes entities."""

import copy
import itertools
import re
import uuid

import jsonpatch

from tests.support.openmetadata.schema import (
    BY_KIND,
    COLLECTIONS,
    LINKS,
    ONLY_BY_PATCH,
    parts_of,
    quoted,
    refusal,
    require,
    validate,
    walk,
)

_ON_REQUEST = {"owners", "tasks", "certification", "extension", "lifeCycle", "schemaDefinition", *LINKS}
_SET_BY_SERVER = {"id", "fullyQualifiedName", "deleted", "service", "database", "serviceType", "updatedAt", "version"}
_UNTRACKED = set("updatedAt version dataModelType project taskSQL downstreamTasks columns children tasks".split())
_YEAR = 365 * 86_400_000


def sanitised(text):
    """Descriptions lose their scripts, and some characters outside tags are stored as entities."""
    text = re.sub(r"(?s)<script.*?</script>", "", text)
    return re.sub(r"""(<[^<>]*>)|['"=@+]""", lambda match: match[1] or f"&#{ord(match[0])};", text)


class Entities:
    def __init__(self, version):
        self.version = version
        self.model_types = {"MetabaseDataModel", "SupersetDataModel"}
        self.by_name = {collection: {} for collection in COLLECTIONS}
        self.tags = {}
        """The table tag_usage: labels by the exact full name of what carries them."""
        self.on_columns_changed = self.on_purged = None
        self._places = {}
        self._clock = itertools.count(1_700_000_000_000)

    def named(self, collection, name, even_deleted=False):
        entity = self.by_name[collection].get(name)
        if entity is None or (entity["deleted"] and not even_deleted):
            raise refusal(404, f"{COLLECTIONS[collection].kind} instance for {name} not found")
        return entity

    def by_id(self, entity_id, kind=None, even_deleted=False):
        collection, name = self._places.get(entity_id, (None, None))
        if collection is None or kind not in (None, COLLECTIONS[collection].kind):
            raise refusal(404, f"{kind} instance for {entity_id} not found")
        return self.named(collection, name, even_deleted)

    def kind_of(self, entity):
        return COLLECTIONS[self._places[entity["id"]][0]].kind

    def reference(self, entity_id):
        entity = self.by_id(entity_id, even_deleted=True)
        return {key: entity[key] for key in ("id", "name", "fullyQualifiedName", "deleted")} | {
            "type": self.kind_of(entity)
        }

    def shown(self, entity, fields=None):
        """With every field, if none are given."""
        kind = self.kind_of(entity)
        known = {*COLLECTIONS[BY_KIND[kind]].fields.split(), *ONLY_BY_PATCH}
        asked = known if fields is None else set(filter(None, fields.split(",")))
        # EntityUtil.Fields
        require(asked <= known, f"Invalid field name {sorted(asked - known)}")
        shown = copy.deepcopy(entity)
        if kind == "chart":
            shown["dashboards"] = self._dashboards_of(entity)
        # References are looked up with Include.ALL, so deleted ones are among them.
        for key in shown.keys() & LINKS:
            shown[key] = [self.reference(link["id"]) for link in shown[key] if link["id"] in self._places]
        # DashboardResourceTest.test_inheritDomain
        if "service" in entity and not shown.get("domains"):
            domains = self.by_id(entity["service"]["id"], even_deleted=True).get("domains", ())
            shown["domains"] = [self.reference(domain["id"]) | {"inherited": True} for domain in domains]
        for holder in (shown, *parts_of(shown)) if "tags" in known else ():
            holder["tags"] = copy.deepcopy(self.tags.get(holder["fullyQualifiedName"], [])) if "tags" in asked else []
        hidden = (_ON_REQUEST | ({"columns"} if kind == "table" else set())) - asked
        return {key: value for key, value in shown.items() if key not in hidden}

    def put(self, collection, body, is_bot):
        kind, fields, parent_key, parents = COLLECTIONS[collection]
        require(body.keys() <= {*fields.split(), parent_key})
        new = body | {"deleted": False, "fullyQualifiedName": quoted(body["name"])}
        if parent_key:
            parent = self.named(parents, body[parent_key])
            new |= {key: parent[key] for key in ("service", "database", "serviceType") if key in parent}
            new[parent_key] = self.reference(parent["id"])
            middle = ".model" * (kind == "dashboardDataModel")
            new["fullyQualifiedName"] = f"{parent['fullyQualifiedName']}{middle}.{quoted(body['name'])}"
        for key in body.keys() & LINKS:
            new[key] = [{"id": self.named(LINKS[key], name)["id"]} for name in body[key]]
        self._prepare(new, kind)
        old = self.by_name[collection].get(new["fullyQualifiedName"])
        if old is None:
            new["id"] = str(uuid.uuid4())
            self._places[new["id"]] = (collection, new["fullyQualifiedName"])
            for holder in (new, *parts_of(new)):
                self.tags[holder["fullyQualifiedName"]] = holder.get("tags", [])
            return self._store(new | {"version": 0.1})
        require("connection" in body or not old.get("connection"), "connection is missing")
        # EntityRepository.update restores first, whoever deleted it.
        self.restore(old)
        new = {"owners": old.get("owners", [])} | new | {"id": old["id"]}
        if is_bot:
            kept = {"description", "dataProducts", "domains"}
            # In 1.x a bot's PUT replaces the label, and erases the certification as a person's always does.
            kept |= {"displayName", "certification"} if self.version == "2.0" else set()
            new |= {key: old[key] for key in kept if old.get(key)}
        return self._update(old, new, is_put=True, is_bot=is_bot)

    def patch(self, old, operations, is_bot):
        # JsonPatchUtils.getMetadataOperations, and the bots' default policy
        if is_bot and any("displayName" in operation["path"].split("/") for operation in operations):
            raise refusal(403, "Operation EditDisplayName is denied")
        kind, original = self.kind_of(old), self.shown(old)
        try:
            new = jsonpatch.apply_patch(original, operations)
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException) as error:
            raise refusal(400, str(error)) from None
        require(new.keys() <= {*COLLECTIONS[BY_KIND[kind]].fields.split(), *ONLY_BY_PATCH, *original})
        # restorePatchAttributes
        new |= {key: old[key] for key in old.keys() & _SET_BY_SERVER}
        # DashboardRepository.prepare runs for a patch too, so a link to something deleted fails any patch.
        for key in new.keys() & LINKS:
            for link in new[key]:
                require({"id", "type"} <= link.keys())
                self.by_id(link["id"], link["type"])
        self._prepare(new, kind)
        for key in new.keys() & LINKS:
            new[key] = [{"id": link["id"]} for link in new[key] if not link.get("inherited")]
        # EntityUpdater.updateCertification
        if new.get("certification") not in (None, old.get("certification")):
            now = next(self._clock)
            new["certification"] = new["certification"] | {"appliedDate": now, "expiryDate": now + _YEAR}
        return self._update(old, new, is_put=False, is_bot=is_bot)

    def delete(self, entity, recursive=False, hard=False):
        children = self._children(entity)
        # EntityRepository.deleteChildren. A data contract is a child of its entity (DataContractRepository).
        require(recursive or not children, f"{self.kind_of(entity)} is not empty")
        # DashboardRepository.deleteChildren: charts go along, unless another live dashboard has them.
        for child in (*children, *self._charts_of(entity, unless_also_in=lambda other: not other["deleted"])):
            if child["id"] in self._places:
                self.delete(child, True, hard)
        entity["deleted"] = True
        # DataContractRepository.postDelete erases a contract's results, even on a soft delete.
        entity.pop("latestResult", None)
        if hard:
            collection, name = self._places.pop(entity["id"])
            del self.by_name[collection][name]
            for target, labels in self.tags.items():
                is_gone = f"{target}.".startswith(f"{name}.")
                labels[:] = [] if is_gone else [label for label in labels if label["tagFQN"] != name]
            self.on_purged(entity["id"])
        return entity

    def restore(self, entity):
        if entity["deleted"]:
            entity["deleted"] = False
            # DashboardRepository.restoreChildren: every linked chart, whoever deleted it and whenever.
            for child in (*self._children(entity), *self._charts_of(entity, lambda other: other["deleted"])):
                self.restore(child)
        return self.shown(entity)

    def _children(self, parent):
        return [
            child
            for name, collection in COLLECTIONS.items()
            for child in self.by_name[name].values()
            if child.get(collection.parent_key or "entity", {}).get("id") == parent["id"]
        ]

    def _charts_of(self, dashboard, unless_also_in):
        links = (link for link in dashboard.get("charts", ()) if link["id"] in self._places)
        charts = (self.by_id(link["id"], even_deleted=True) for link in links)
        return [
            chart
            for chart in charts
            if not any(unless_also_in(other) for other in self._dashboards_of(chart) if other is not dashboard)
        ]

    def _dashboards_of(self, chart):
        return [one for one in self.by_name["dashboards"].values() if {"id": chart["id"]} in one.get("charts", ())]

    def _prepare(self, entity, kind):
        validate(entity, kind, self.version, self.model_types)
        self._name_parts(entity)
        for holder in (entity, *parts_of(entity)):
            for tag in holder.get("tags", ()):
                self.named("tags", tag["tagFQN"])
            self._check_exclusive(holder.get("tags", ()))
            for owner in holder.get("owners", ()):
                self.by_id(owner["id"], owner["type"])
            if "description" in holder:
                holder["description"] = sanitised(holder["description"])
        # The default rule "Data Product Domain Validation" (RuleEngineTests). A PUT inherits nothing first.
        require(entity.get("domains") or not entity.get("dataProducts"), "Rule [Data Product Domain Validation] failed")

    def _check_exclusive(self, labels):
        """TagLabelUtil.checkMutuallyExclusive."""
        parents = [name.rpartition(".")[0] for name in {label["tagFQN"] for label in labels}]
        for parent in {one for one in parents if parents.count(one) > 1}:
            is_exclusive = self.named("classifications", parent).get("mutuallyExclusive")
            require(not is_exclusive, "Tag labels are mutually exclusive and can't be assigned together")

    def _name_parts(self, holder):
        for part in _direct_parts(holder):
            part["fullyQualifiedName"] = f"{holder['fullyQualifiedName']}.{quoted(part['name'])}"
            if "dataType" in part:
                part["dataTypeDisplay"] = part.get("dataTypeDisplay", part["dataType"]).lower()
            self._name_parts(part)

    def _update(self, old, new, is_put, is_bot):
        renamed, dropped, retagged = {}, set(), set()

        def update_tags(before, after):
            # EntityUpdater.updateTags writes under the name that was stored, so a recased column's tags stay behind.
            had = self.tags.get(before["fullyQualifiedName"], []) if is_put else []
            names = {label["tagFQN"] for label in had}
            added = [label for label in after.get("tags", ()) if label["tagFQN"] not in names]
            self._check_exclusive(had + added)
            if had + added != self.tags.get(before["fullyQualifiedName"], []):
                retagged.add(before["fullyQualifiedName"])
            self.tags[before["fullyQualifiedName"]] = had + added

        def update_parts(before, after):
            """ColumnEntityUpdater.updateColumns, and PipelineUpdater.updateTasks."""
            former = {_identity(part): part for part in _direct_parts(before)}
            matches = [(former.pop(_identity(part), None), part) for part in _direct_parts(after)]
            for part in walk(list(former.values())):
                dropped.add(part["fullyQualifiedName"])
                self.tags.pop(part["fullyQualifiedName"], None)
            for stored, part in matches:
                if stored is None:
                    # Only the added column's own tags are applied, and not those of its children.
                    self.tags[part["fullyQualifiedName"]] = part.get("tags", [])
                    retyped = next((one for one in former.values() if one["name"] == part["name"]), {})
                    part |= {"description": retyped["description"]} if _lacks_description(part, retyped) else {}
                    continue
                guarded = ("description", "displayName") if "dataType" in part else ("description",)
                part |= {key: stored[key] for key in guarded if stored.get(key) and is_put and is_bot}
                if stored["fullyQualifiedName"] != part["fullyQualifiedName"]:
                    renamed[stored["fullyQualifiedName"]] = part["fullyQualifiedName"]
                update_tags(stored, part)
                update_parts(stored, part)

        update_tags(old, new)
        update_parts(old, new)
        # EntityUpdater.storeUpdate saves nothing unless a tracked field changed. The reply echoes it all the same.
        if _tracked(old) == _tracked(new) and not retagged and self.kind_of(old) != "chart":
            return new
        # EntityUtil.nextVersion, or nextMajorVersion if a column is dropped
        new["version"] = round(old["version"] + (1 if dropped else 0.1), 1)
        if self.kind_of(old) == "table":
            self.on_columns_changed(new, renamed, dropped)
        return self._store(new)

    def _store(self, entity):
        for holder in (entity, *parts_of(entity)):
            holder.pop("tags", None)
        collection, name = self._places[entity["id"]]
        entity["updatedAt"] = next(self._clock)
        if collection == "charts":
            # ChartUpdater replaces the chart's links, so a PUT without `dashboards` unlinks it.
            wanted, link = entity.pop("dashboards", []), {"id": entity["id"]}
            for dashboard in self.by_name["dashboards"].values():
                links = dashboard.get("charts", [])
                if (link in links) != ({"id": dashboard["id"]} in wanted):
                    dashboard["charts"] = [one for one in links if one != link] + [link] * (link not in links)
        self.by_name[collection][name] = entity
        return self.shown(entity)


def _direct_parts(holder):
    return holder.get("columns") or holder.get("children") or holder.get("tasks") or ()


def _identity(part):
    """EntityUtil.columnMatch and taskMatch."""
    return (part["name"].lower(), part["dataType"], part.get("arrayDataType")) if "dataType" in part else part["name"]


def _lacks_description(column, retyped):
    return retyped.get("description") and not column.get("description")


def _tracked(entity):
    holders = sorted((entity, *parts_of(entity)), key=lambda holder: holder["fullyQualifiedName"])
    return [{key: value for key, value in one.items() if value and key not in {"tags", *_UNTRACKED}} for one in holders]
