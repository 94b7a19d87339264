"""A folder with settings, exports and pipelines, and the commands run on it."""

import json
import shutil
import uuid

import yaml
from click.testing import CliRunner

from hexdlt.settings import load_settings
from hexdlt.sync.planner import Sync
from hexdlt.sync.workspace import open_workspace
from hexdlt_cli.main import main
from tests.support.exports import export
from tests.support.graphs import Lineage

TABLES = {
    "erp.sales.orders": {"order_id": "INT", "store_id": "INT", "status": "STRING", "amount": "DOUBLE"},
    "erp.sales.stores": {"store_id": "INT", "city": "STRING"},
}


class Company:
    def __init__(self, folder):
        self.folder = folder
        self.allow_empty = False
        """Whether syncs say that an empty source is meant."""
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
        merged = {
            key: self.base[key] | value if isinstance(self.base.get(key), dict) else value
            for key, value in sections.items()
        }
        self.write("hexdlt.yaml", yaml.safe_dump(self.base | merged))

    def publish_to(self, curator):
        """Makes the curator's server the catalog, and the place to publish."""
        self.allow_empty = True
        connection = {"service": curator.snow, "database": "erp", "schema": "sales"}
        self.base["hex"]["connections"] = {"snowflake": connection, "warehouse": connection}
        self.base["databricks"]["service"] = curator.lake
        self.base |= {"catalog": {}, "openmetadata": curator.settings()}
        self.configure()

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

    def sync(self, full=False):
        """Must go through. Returns the stored graph."""
        self.publish(full)
        return self.stored()

    def dagster_sync(self, *options):
        """The same through the command, and so through Dagster, which takes a second."""
        result = self.run("sync", *options, *["--allow-empty"] * self.allow_empty)
        assert result.exit_code == 0, result.output
        return self.stored()

    def quick_sync(self, full=False):
        """The planner alone. Returns the errors and the notes."""
        with open_workspace(self.settings) as workspace:
            reports = Sync(workspace, full, self.allow_empty).run().values()
        errors = [error for report in reports for error in (*report.errors, *report.failed.values())]
        return errors, [note for report in reports for note in report.notes]

    def publish(self, full=False):
        """A quick sync that must go through. Returns its notes as one text."""
        errors, notes = self.quick_sync(full)
        assert errors == []
        return "\n".join(notes)

    def back_up(self):
        """Returns a function that puts the store back as it is now."""
        state, copy = self.folder / ".hexdlt", self.folder / f"backup-{uuid.uuid4().hex}"
        shutil.copytree(state, copy)

        def restore():
            shutil.rmtree(state)
            shutil.copytree(copy, state)

        return restore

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
