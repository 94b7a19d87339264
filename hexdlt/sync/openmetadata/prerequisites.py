"""Finds or creates what entities refer to: services, tags, users and types. What exists already is never written."""

from collections.abc import Callable
from functools import cached_property

from hexdlt.clients.openmetadata.openmetadata_api import COLLECTIONS, OpenMetadataClient
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.wanted import CLASSIFICATION, MODEL, PIPELINE, Entity, Json
from hexdlt.sources.listing import ReadError

AboutTo = Callable[[str], bool]
"""A callback that takes the description of a write, and returns whether to go ahead with it."""


class Prerequisites:
    def __init__(self, client: OpenMetadataClient, fallback_model_type: str) -> None:
        self._client = client
        # No OpenMetadata release knows HexDataModel yet, and Hex is a type of service only from 1.10.2.
        self._fallbacks = {"HexDataModel": fallback_model_type, "Hex": "CustomDashboard"}
        self._refused: set[str] = set()
        self._known: dict[tuple[str, str], Json] = {}

    def service_id(self, entity: Entity, about_to: AboutTo) -> str | None:
        # A PUT to a service that exists would replace its connection.
        kind, platform = ("pipeline", "DatabricksPipeline") if entity.kind == PIPELINE else ("dashboard", "Hex")
        body = {"name": entity.service, "serviceType": platform}
        return self._ensure(f"/services/{kind}Services", fqn(entity.service), body, about_to).get("id")

    def put(self, kind: str, body: Json) -> Json:
        if kind == MODEL and "dataModelType" not in body:
            return self._put_typed(COLLECTIONS[kind], body | {"dataModelType": "HexDataModel"}, "dataModelType")
        return self._client.put(COLLECTIONS[kind], body)

    def prepare_tags(self, entity: Entity, about_to: AboutTo) -> None:
        for name in entity.tags:
            body = {"name": CLASSIFICATION, "description": "Statuses and categories in Hex."}
            self._ensure("/classifications", CLASSIFICATION, body, about_to)
            body = {"name": name, "classification": CLASSIFICATION, "description": "From Hex."}
            self._ensure("/tags", fqn(CLASSIFICATION, name), body, about_to)

    def owner_id(self, entity: Entity) -> str | None:
        return self._users.get(entity.owner.lower()) if entity.owner else None

    @cached_property
    def _users(self) -> dict[str, str]:
        try:
            return {user["email"].lower(): user["id"] for user in self._client.listed("/users") if user.get("email")}
        except ApiError as error:
            if error.status == 403:
                return {}
            raise

    def _put_typed(self, collection: str, body: Json, key: str) -> Json:
        """PUTs `body`. Any 400 is retried with the fallback for `body[key]`, as the server does not name the cause."""
        wanted = body.get(key, "")
        if wanted not in self._refused:
            try:
                return self._client.put(collection, body)
            except ApiError as error:
                if error.status != 400 or wanted not in self._fallbacks:
                    raise
        reply = self._client.put(collection, body | {key: self._fallbacks[wanted]})
        self._refused.add(wanted)
        return reply

    def _ensure(self, collection: str, name: str, body: Json, about_to: AboutTo) -> Json:
        if (collection, name) not in self._known:
            found = self._client.named(collection, name, include="all")
            if found and found.get("deleted"):
                raise ReadError(f"Someone deleted {name} in OpenMetadata. Restore it, or name another in the settings.")
            if not found and about_to(f"create {collection.rpartition('/')[2].removesuffix('s')} {name}"):
                found = self._put_typed(collection, body, "serviceType")
            self._known[collection, name] = found or {}
        return self._known[collection, name]
