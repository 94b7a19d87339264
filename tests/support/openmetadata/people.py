"""People who curate at random, and remember what they added, in the form of `facts`."""

import itertools
from contextlib import suppress

from tests.support.openmetadata.curator import RefusedError
from tests.support.openmetadata.facts import facts_of, live_entities
from tests.support.openmetadata.schema import parts_of


class People:
    def __init__(self, random, curator, server):
        self.random, self.curator, self.server = random, curator, server
        self.added = {}
        self.beyond_recall = set()
        """What was on no server when an older store was restored. It may come back, or an earlier value may."""
        self.with_contract, self.touched_edges = set(), set()
        self._numbers = itertools.count()

    def act(self, tables):
        actions = [self._describe] * 4 + [self._map] * 4 + [self._annotate_edge, self._govern, self._add_chart]
        # The server refuses people too, as when a dashboard links to a chart that is deleted.
        with suppress(RefusedError):
            if entities := live_entities(self.server):
                self.random.choice(actions)(entities, tables)

    def due(self, facts):
        """What they added to columns, entities and edges that are there now."""
        return {key: value for key, value in self.added.items() if self.has_place(key, facts)}

    def has_place(self, key, facts):
        holder, field, *item = key
        names = item if field == "mapping" else holder if isinstance(holder, tuple) else [holder]
        return all(
            (name, "name") in facts or not name.startswith((self.curator.hex, self.curator.dlt)) for name in names
        )

    def follow_rename(self, model, old, new):
        """What is said of a column that is on the server, and of its fields, moves to its new name."""
        facts = facts_of(self.server)

        def moved(name):
            is_in_model = isinstance(name, str) and name.startswith(f"{model}.") and (name, "name") in facts
            return f"{name}.".replace(f".{old.lower()}.", f".{new.lower()}.")[:-1] if is_in_model else name

        self.added = {tuple(map(moved, key)): value for key, value in self.added.items()}
        self.beyond_recall |= {tuple(map(moved, key)) for key in self.beyond_recall}

    def after_restore(self):
        facts = facts_of(self.server)
        self.beyond_recall |= {key for key in self.added if key not in facts or not self.has_place(key, facts)}

    def after_table_change(self):
        """The server itself overwrites an edge's SQL, which returns only if a sync had seen it."""
        facts = facts_of(self.server)
        self.beyond_recall |= {
            key for key, value in self.added.items() if key[1] == "sqlQuery" and facts.get(key) != value
        }

    def _text(self):
        return f"By a person {next(self._numbers)}"

    def _add(self, facts):
        self.added |= facts
        self.beyond_recall -= facts.keys()

    def _patch(self, entity, pointer="", **values):
        self.curator.patch(self.server.entities.kind_of(entity), entity, pointer, **values)

    def _describe(self, entities, tables):
        entity = self.random.choice([one for one in entities for _ in range(4 if "columns" in one else 1)])
        pointer, holder = self.random.choice(list(_holders(entity)))
        name, text, tag = holder["fullyQualifiedName"].lower(), self._text(), self.curator.tag
        values = dict.fromkeys(self.random.sample(["description", "displayName"], self.random.randint(0, 2)), text)
        self._patch(entity, pointer, **values, tags=[*(one for one in holder["tags"] if one != tag), tag])
        self._add({(name, key): text for key in values} | {(name, "tags", tag["tagFQN"]): True})

    def _govern(self, entities, tables):
        entity = self.random.choice(entities)
        name, how = entity["fullyQualifiedName"].lower(), self.random.choice(["certify", "product", "contract"])
        if how == "certify":
            self._patch(entity, certification={"tagLabel": self.curator.tag, "appliedDate": 1, "expiryDate": 2})
            self._add({(name, "certification"): facts_of(self.server)[name, "certification"]})
        elif how == "product":
            self._patch(entity, dataProducts=[self.curator.data_product()])
            self._add({(name, "dataProducts", self.curator.own): True})
        elif "columns" in entity:
            self.curator.add_contract(entity)
            self.with_contract.add(name)

    def _add_chart(self, entities, tables):
        for dashboard in [one for one in entities if self.server.entities.kind_of(one) == "dashboard"][:1]:
            name = dashboard["fullyQualifiedName"]
            chart = self.curator.put(
                "charts", name=f"theirs{next(self._numbers)}", service=self.curator.hex, dashboards=[name]
            )
            self._add({(name.lower(), "charts", chart["fullyQualifiedName"]): True})

    def _map(self, entities, tables):
        source = self.random.choice(list(tables.values()))
        models = [one for one in entities if list(parts_of(one)) and "columns" in one]
        target = self.random.choice([*models * 3, tables["main.gold.daily"]])
        if source is target:
            return
        column = self.random.choice(list(parts_of(target))) if target in models else _note(target)
        pair = (_note(source)["fullyQualifiedName"], column["fullyQualifiedName"])
        self._edit_edge(source, target, pair)
        if target in models and (dashboard := self.curator.dashboard(target["name"])) and not dashboard["deleted"]:
            # A whole cell to a chart, which hexdlt never maps.
            for chart in [link for link in dashboard.get("charts", ()) if not link["deleted"]][:1]:
                self._edit_edge(
                    target, dashboard, (target["columns"][0]["fullyQualifiedName"], chart["fullyQualifiedName"])
                )

    def _annotate_edge(self, entities, tables):
        if edges := list(self.server.lineage.edges):
            ends = [self.server.entities.by_id(end, even_deleted=True) for end in self.random.choice(edges)]
            self._edit_edge(*ends, **{self.random.choice(["description", "sqlQuery"]): self._text()})

    def _edit_edge(self, source, target, *pairs, **values):
        self.curator.edit_edge(source, target, *pairs, **values)
        edge = (source["fullyQualifiedName"].lower(), target["fullyQualifiedName"].lower())
        self.touched_edges.add(edge)
        self._add({(edge, key): value for key, value in values.items()})
        self._add({(edge, "mapping", *map(str.lower, pair)): True for pair in pairs})


def _note(table):
    return next(column for column in table["columns"] if column["name"].lower() == "note")


def _holders(holder, pointer=""):
    yield pointer, holder
    for key in ("columns", "children", "tasks"):
        for position, part in enumerate(holder.get(key, ())):
            yield from _holders(part, f"{pointer}/{key}/{position}")
