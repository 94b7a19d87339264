"""The services, tags and users that entities refer to. What exists already is never written."""

from functools import cache, cached_property

from hexdlt.openmetadata.mapping import CLASSIFICATION
from hexdlt.openmetadata.names import fqn
from hexdlt.openmetadata.wanted import PIPELINE, Entity, Json
from hexdlt_resources.openmetadata.client import OpenMetadataClient
from hexdlt_resources.retrying import ApiError
from hexdlt_resources.sources import ReadError


class Groundwork:
    def __init__(self, client: OpenMetadataClient, dry_run: bool) -> None:
        self._client = client
        self._dry_run = dry_run
        self._ensure = cache(self._create_if_missing)

    def service_id(self, entity: Entity) -> str | None:
        # A PUT to a service that exists would replace its connection.
        kind, platform = ("pipeline", "DatabricksPipeline") if entity.kind == PIPELINE else ("dashboard", "Hex")
        return self._ensure(
            f"/services/{kind}Services", fqn(entity.service), name=entity.service, serviceType=platform
        ).get("id")

    def prepare_tags(self, entity: Entity) -> None:
        for name in entity.tags:
            self._ensure(
                "/classifications", CLASSIFICATION, name=CLASSIFICATION, description="Statuses and categories in Hex."
            )
            self._ensure(
                "/tags", fqn(CLASSIFICATION, name), name=name, classification=CLASSIFICATION, description="From Hex."
            )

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

    def _create_if_missing(self, collection: str, full_name: str, /, **body: str) -> Json:
        found = self._client.named(collection, full_name, include="all")
        if found and found.get("deleted"):
            raise ReadError(
                f"Someone deleted {full_name} in OpenMetadata. Restore it, or name another in the settings."
            )
        return found or ({} if self._dry_run else self._client.put(collection, body))
