"""Creates the temporary objects that `doctor --write` needs on the server, and removes them afterwards."""

import secrets
from collections.abc import Iterator

from hexdlt.clients.openmetadata.openmetadata_api import COLLECTIONS, OpenMetadataClient
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.wanted import PIPELINE, End, Json, Publication
from hexdlt.model.errors import HexdltError
from hexdlt.settings import OpenMetadataSettings


class Scratch:
    """Tracks the temporary objects. Each name holds a random word, so that it cannot be anyone else's."""

    def __init__(self, settings: OpenMetadataSettings) -> None:
        self.name = f"hexdlt_doctor_{secrets.token_hex(4)}"
        self._settings = settings
        self._made: list[tuple[str, str]] = []
        self._runs: dict[str, list[int]] = {}

    def expect(self, collection: str, full_name: str) -> None:
        """Registers an object for removal. Call this before creating the object, since that reply may be lost."""
        if (collection, full_name) not in self._made:
            self._made.append((collection, full_name))

    def expect_all(self, publication: Publication) -> None:
        for entity in publication.entities:
            self.expect(COLLECTIONS[entity.kind], entity.end.fqn)
            self._runs[entity.end.fqn] = [run["timestamp"] for run in publication.runs]

    def create_tables(self, client: OpenMetadataClient, names: list[str], columns: list[str]) -> list[End]:
        name, schema = self.name, fqn(self.name, "db", "schema")
        self._create(client, "/services/databaseServices", name, name=name, serviceType="CustomDatabase")
        self._create(client, "/databases", fqn(name, "db"), name="db", service=name)
        self._create(client, "/databaseSchemas", schema, name="schema", database=fqn(name, "db"))
        typed = [{"name": column, "dataType": "INT"} for column in columns]
        tables = (
            self._create(client, "/tables", f"{schema}.{table}", name=table, databaseSchema=schema, columns=typed)
            for table in names
        )
        return [End("table", table["fullyQualifiedName"], table["id"]) for table in tables]

    def create_tag(self, client: OpenMetadataClient) -> Json:
        """Creates a tag, and returns the label with which a person would apply it."""
        name, tag, about = self.name, fqn(self.name, "Checked"), "Made by hexdlt doctor --write."
        self._create(client, "/classifications", name, name=name, description=about)
        self._create(client, "/tags", tag, name="Checked", classification=name, description=about)
        return {"tagFQN": tag, "source": "Classification", "labelType": "Manual", "state": "Confirmed"}

    def remove(self, collection: str, full_name: str) -> None:
        # A client that has given up on the server sends nothing more, so each removal gets a new one.
        client = OpenMetadataClient(self._settings)
        if found := client.named(collection, full_name, include="all"):
            # Runs would outlive their pipeline, and can be deleted only while the pipeline is live.
            for began in self._runs.get(full_name, ()) if collection == COLLECTIONS[PIPELINE] else ():
                pipeline = End(PIPELINE, full_name, found["id"])
                if found.get("deleted"):
                    client.restore(pipeline)
                if client.runs(pipeline, began, began):
                    client.delete_run(pipeline, began)
            # Never recursive: whatever someone else has put inside must stay.
            client.delete(f"{collection}/{found['id']}", recursive="false", hardDelete="true")
            if client.named(collection, full_name, include="all"):
                raise HexdltError("OpenMetadata agreed to delete it, but has not.")

    def remove_all(self) -> Iterator[str]:
        """Removes every registered object, newest first. Yields each that may be left behind, with the reason."""
        is_interrupted = False
        for collection, full_name in reversed(self._made):
            name = f"{collection.rpartition('/')[2].removesuffix('s')} {full_name}"
            try:
                if not is_interrupted:
                    self.remove(collection, full_name)
            except HexdltError as error:
                yield f"{name}. {error}"
            except KeyboardInterrupt:
                is_interrupted = True
            if is_interrupted:
                yield f"{name}. The clean-up was interrupted."

    def _create(self, client: OpenMetadataClient, collection: str, full_name: str, **body: object) -> Json:
        self.expect(collection, full_name)
        return client.put(collection, body)
