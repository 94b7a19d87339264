"""Asks questions of a graph document."""

STORED = ("table", "topic", "path")


class Lineage:
    def __init__(self, document):
        self.document = document
        self.nodes = {node["id"]: node for node in document["nodes"]}
        self.findings = document["findings"]
        self.codes = {finding["code"] for finding in self.findings}
        self.names = {node["name"].lower() for node in document["nodes"]}
        self._columns = {(n["id"], column["name"]): column for n in document["nodes"] for column in n["columns"]}
        self._check_well_formed()

    def _check_well_formed(self):
        for node in self.nodes.values():
            names = [column["name"] for column in node["columns"]]
            assert len(set(names)) == len(names)
            assert set(node["inputs"]) <= self.nodes.keys()
            for references in (node["uses"], *(column["inputs"] for column in node["columns"])):
                pairs = list(map(tuple, references))
                assert len(set(pairs)) == len(pairs)
                assert set(pairs) <= self._columns.keys()
                assert {node_id for node_id, _ in pairs} <= set(node["inputs"])
            for column in node["columns"]:
                self._check_derivations(column)
            assert all(tuple(one) in self._columns for condition in node["conditions"] for one in condition["columns"])
        assert {finding["node"] for finding in self.findings} <= {None, *self.nodes}
        assert "__hexdlt_" not in str(self.document)

    def _check_derivations(self, column):
        assert {(way["node"], way["column"]) for way in column["derivations"]} == set(map(tuple, column["inputs"]))
        assert column["fingerprint"] or not column["inputs"]
        for field in column["fields"]:
            assert all(one in column["inputs"] for one in field["inputs"])
            self._check_derivations(field)

    def node(self, name):
        matches = [node for node in self.nodes.values() if node["name"].lower() == name.lower()]
        assert len(matches) == 1, f"{name} among {sorted(self.names)}"
        return matches[0]

    def columns(self, name):
        """Each column's sources, followed to the nearest table, topic or path."""
        return {column["name"]: self._sources(column["inputs"]) for column in self.node(name)["columns"]}

    def column(self, name, path):
        """A node's column, or with `column.field` one of its fields."""
        found = {"fields": self.node(name)["columns"]}
        for part in path.lower().split("."):
            (found,) = (one for one in found["fields"] if one["name"].lower() == part)
        return found

    def how(self, name, path):
        """A column's derivations, each as `NODE.COLUMN[:FIELD] HOW [masked]`, with the last part of the node's name."""
        return {
            f"{self.nodes[way['node']]['name'].split('.')[-1]}.{way['column']}".lower()
            + (f":{way['field']}" if way["field"] else "")
            + f" {way['how']}{' masked' * way['masked']}"
            for way in self.column(name, path)["derivations"]
        }

    def copied_from(self, column):
        """The tables and columns that a column copies. There are none if any of its values are computed."""
        ways = column["derivations"]
        if column["steps"] or any(way["how"] != "identity" for way in ways):
            return []
        return [(self.nodes[w["node"]]["name"], ".".join(filter(None, (w["column"], w["field"])))) for w in ways]

    def steps(self, name, path):
        return [step["text"] for step in self.column(name, path)["steps"]]

    def conditions(self, name):
        return [(one["how"], one["text"]) for one in self.node(name)["conditions"]]

    def types(self, name):
        return {column["name"]: column["type"] for column in self.node(name)["columns"]}

    def reads(self, name):
        return {self._label(node) for node in self.upstream(name) if node["kind"] in STORED}

    def uses(self, name):
        between = [node for node in self.upstream(name) if node["kind"] not in STORED]
        return self._sources([use for node in (self.node(name), *between) for use in node["uses"]])

    def upstream(self, name):
        found, pending = {}, list(self.node(name)["inputs"])
        while pending:
            node = self.nodes[pending.pop()]
            if node["id"] not in found:
                found[node["id"]] = node
                pending += node["inputs"] if node["kind"] not in STORED else []
        return found.values()

    def _sources(self, references):
        found, seen, pending = set(), set(), list(references)
        while pending:
            reference = node_id, column = tuple(pending.pop())
            node = self.nodes[node_id]
            if node["kind"] in STORED:
                found.add(f"{self._label(node)}.{column.lower()}")
            elif reference not in seen:
                seen.add(reference)
                pending += self._columns[reference]["inputs"]
        return found

    @staticmethod
    def _label(node):
        if node["kind"] != "table":
            return f"{node['kind']}:{node['name']}".lower()
        return ("" if node["resolved"] else "?") + ".".join(filter(None, [node["service"], node["name"]])).lower()
