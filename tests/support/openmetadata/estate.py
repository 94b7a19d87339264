"""Projects, pipelines and tables that change at random."""

import itertools
from dataclasses import dataclass, field

import yaml

from tests.support.exports import app_layout, export, metric, no_code, sql

# Each comes from other columns, so that no edit but a rename looks like one.
EXPRESSIONS = {"amount": "amount", "tax": "tax::varchar(5)", "sum": "amount + tax", "place": "place", "extra": "extra"}
DATASET_COLUMNS = {"amount": ["amount", "tax", "amount + tax"], "tax": ["tax", "extra", "1"]}
SOURCES = ("erp.sales.ORDERS", "erp.sales.REFUNDS")
RAW, GOLD = ("main.raw.sales", "main.raw.returns"), ("main.gold.daily", "main.gold.weekly")

_PLACE = {"dataType": "STRUCT", "children": [{"name": "city", "dataType": "STRING"}]}


@dataclass
class Project:
    cells: dict = field(default_factory=dict)
    """By id: its table, and its keys in EXPRESSIONS."""
    names: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)
    meta: dict = field(default_factory=dict)
    switches: set = field(default_factory=set)


class Estate:
    """People keep the column NOTE to themselves: no source reads it, and it never changes."""

    def __init__(self, random):
        self.random = random
        self.projects = {"p": Project(), "p-2": Project()}
        self.pipelines = {"one": {}, "two": {}}
        self.retired, self.broken, self.dynamic, self.without_model = set(), set(), set(), set()
        self.tables = {name: {"amount": "INT", "tax": "INT", "extra": "INT", "note": "STRING"} for name in RAW + GOLD}
        self.tables |= {
            name: {"AMOUNT": "INT", "TAX": "INT", "EXTRA": "INT", "PLACE": _PLACE, "NOTE": "STRING"}
            for name in (*SOURCES, "erp.marts.SAVED")
        }
        self._numbers = itertools.count()

    def edit_cell(self):
        keys = self.random.sample(sorted(EXPRESSIONS), self.random.randint(1, 4))
        self._project().cells[self.random.choice("ab")] = (self.random.choice(SOURCES), keys)

    def delete_cell(self):
        self._project().cells.pop(self.random.choice("ab"), None)

    def switch_cell(self):
        self._project().switches ^= {self.random.choice(["chart a", "chart b", "reader", "writeback"])}

    def recase_column(self):
        if names := (project := self._project()).names:
            key = self.random.choice(sorted(names))
            project.names[key] = names[key].swapcase()

    def rename_column(self):
        """Returns the project, and the column's names before and after."""
        name = self.random.choice(sorted(self.projects))
        project = self.projects[name]
        shown = [(cell, key) for cell, (_, keys) in sorted(project.cells.items()) for key in keys if key != "extra"]
        if not shown or self.broken or name in self.retired | self.without_model:
            return None
        key = self.random.choice(shown)
        old, project.names[key] = self._name(project, *key), f"n{next(self._numbers)}"
        return name, old, project.names[key]

    def reword(self):
        project, number = self._project(), next(self._numbers)
        project.labels[self.random.choice("ab")] = f"Ours {number}"
        key, value = self.random.choice(
            [
                ("title", f"Ours {number}"),
                ("description", self.random.choice([None, f"Net = <b>gross</b> & 'tax' {number}"])),
                ("categories", self.random.sample(["Finance", "v1.0", "Sales"], self.random.randint(0, 2))),
            ]
        )
        project.meta[key] = value

    def edit_dataset(self):
        columns = ", ".join(f"{self.random.choice(ways)} AS {name}" for name, ways in DATASET_COLUMNS.items())
        self._pipeline()[self.random.choice(GOLD)] = (self.random.choice(RAW), columns)

    def delete_dataset(self):
        self._pipeline().pop(self.random.choice(GOLD), None)

    def retire_or_return(self):
        self.retired ^= {self.random.choice([*self.projects, *self.pipelines])}

    def switch_model(self):
        self.without_model ^= {self.random.choice(sorted(self.projects))}

    def break_or_mend(self):
        self.broken ^= {self.random.choice(["a", "b", *GOLD])}

    def hide_or_show_name(self):
        self.dynamic ^= {self.random.choice(RAW + GOLD)}

    def change_table(self):
        columns = self.tables[self.random.choice(sorted(self.tables))]
        name = self.random.choice([name for name in columns if name.lower() != "note"])
        if (how := self.random.choice(["retype", "retype", "recase", "drop"])) == "recase":
            columns[name.swapcase()] = columns.pop(name)
        elif how == "retype":
            pair = (_PLACE, "STRING") if name.lower() == "place" else ("INT", "BIGINT")
            columns[name] = pair[columns[name] == pair[0]]
        elif not [columns.pop(extra) for extra in ("extra", "EXTRA") if extra in columns]:
            columns["extra"] = "INT"

    def ingest(self, curator):
        """As the warehouses' connectors would. Returns the tables by their names here."""
        tables = {}
        for name, columns in self.tables.items():
            listed = f"CREATE TABLE {name} ({columns})" if name != SOURCES[1] else None
            definition = f"CREATE MATERIALIZED VIEW {name} AS SELECT 1" if name == GOLD[0] else listed
            service = curator.lake if name.startswith("main.") else curator.snow
            tables[name] = curator.table(f"{service}.{name}", definition, **columns)
        return tables

    def write(self, company):
        for name, project in self.projects.items():
            file = company.write(f"hex/{name}.yaml", self._export(name, project))
            if name in self.retired:
                file.unlink()
        live = {name: datasets for name, datasets in self.pipelines.items() if name not in self.retired}
        for file in (company.folder / "pipelines").glob("*.sql"):
            file.unlink()
        company.bundle(**{name: self._pipeline_source(datasets) for name, datasets in live.items()})
        company.configure(max_retired_share=1, openmetadata={"exclude_models": sorted(self.without_model)})

    def _project(self):
        return self.projects[self.random.choice(sorted(self.projects))]

    def _pipeline(self):
        return self.pipelines[self.random.choice(sorted(self.pipelines))]

    def _name(self, project, cell, key):
        return project.names.setdefault((cell, key), f"n{next(self._numbers)}")

    def _export(self, name, project):
        cells = []
        for cell, (table, keys) in sorted(project.cells.items()):
            items = ", ".join(f'{EXPRESSIONS[key]} AS "{self._name(project, cell, key)}"' for key in keys)
            source = "SELECT amount +" if cell in self.broken else f"SELECT {items} FROM {table}"
            cells.append(sql(cell, source, "snowflake") | {"cellLabel": project.labels.get(cell, "Ours")})
            if f"chart {cell}" in project.switches:
                cells.append(metric(f"chart_{cell}", cell, self._name(project, cell, keys[0])))
        if "a" in project.cells and "reader" in project.switches:
            cells.append(sql("reader", "SELECT * FROM a"))
        if "writeback" in project.switches:
            target = {"dataConnectionId": "snowflake", "schemaName": "marts", "tableName": "saved"}
            cells.append(sql("fixed", f"SELECT tax FROM {SOURCES[0]}", "snowflake"))
            cells.append(no_code("WRITEBACK", "save", dataframeName="fixed", **target))
        text = export(name, cells, appLayout=app_layout("chart_a", "chart_b"))
        meta = "".join(f"  {line}\n" for line in yaml.safe_dump({"title": "Ours"} | project.meta).splitlines())
        return text.replace(f"  title: {name.title()}\n", meta, 1)

    def _pipeline_source(self, datasets):
        def spelled(name):
            return "main.${unset}." + name.rpartition(".")[2] if name in self.dynamic else name

        statements = (
            f"CREATE MATERIALIZED VIEW {spelled(name)} AS SELECT {columns}{' +' * (name in self.broken)} "
            f"FROM {spelled(source)}"
            for name, (source, columns) in sorted(datasets.items())
        )
        return ";\n".join(["CREATE TEMPORARY VIEW always AS SELECT 1 AS one", *statements])
