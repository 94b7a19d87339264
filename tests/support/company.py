"""A folder with settings, exports and pipelines, and the commands run on it."""

import json

import yaml
from click.testing import CliRunner

from hexdlt_cli.main import main
from hexdlt_resources.settings import load_settings
from tests.support.exports import export
from tests.support.graphs import Lineage

TABLES = {
    "erp.sales.orders": {"order_id": "INT", "store_id": "INT", "status": "STRING", "amount": "DOUBLE"},
    "erp.sales.stores": {"store_id": "INT", "city": "STRING"},
}


class Company:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "hexdlt.yaml"
        for name in ("hex", "pipelines"):
            (folder / name).mkdir(parents=True)
        self.catalog(TABLES)
        self.base = {
            "catalog": {"file": "catalog.json"},
            "hex": {"folder": "hex"},
            "databricks": {"folder": "pipelines", "defaults": {"catalog": "main", "schema": "retail"}},
        }
        self.configure()

    def configure(self, **sections):
        merged = {key: self.base[key] | value if key in self.base else value for key, value in sections.items()}
        self.write("hexdlt.yaml", yaml.safe_dump(self.base | merged))

    @property
    def settings(self):
        return load_settings(self.config)

    def catalog(self, tables):
        self.write("catalog.json", json.dumps({"tables": tables}))

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def project(self, name, *cells, **sections):
        return self.write(f"hex/{name}.yaml", export(name, list(cells), **sections))

    def bundle(self, **pipelines):
        """One pipeline for each keyword, publishing to the schema of its name."""
        specs = {
            name: {"catalog": "main", "schema": name, "libraries": [{"file": {"path": f"{name}.sql"}}]}
            for name in pipelines
        }
        document = {"bundle": {"name": "shop"}, "resources": {"pipelines": specs}}
        self.write("pipelines/databricks.yml", yaml.safe_dump(document))
        for name, source in pipelines.items():
            self.write(f"pipelines/{name}.sql", source)

    def run(self, *arguments):
        return CliRunner().invoke(main, [*map(str, arguments), "--config", str(self.config)], catch_exceptions=False)

    def sync(self, *options):
        result = self.run("sync", *options)
        assert result.exit_code == 0, result.output
        return self.stored()

    def trace_json(self):
        result = self.run("trace", self.folder / "hex", self.folder / "pipelines", "--format", "json")
        assert result.exit_code == 0, result.output
        return result.stdout

    def trace(self):
        return Lineage(json.loads(self.trace_json()))

    def stored_json(self):
        result = self.run("export")
        assert result.exit_code == 0, result.output
        return result.stdout

    def stored(self):
        return Lineage(json.loads(self.stored_json()))

    def state_bytes(self):
        return b"".join(path.read_bytes() for path in (self.folder / ".hexdlt").rglob("*") if path.is_file())
