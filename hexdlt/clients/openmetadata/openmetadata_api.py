"""OpenMetadata's REST API, 1.10 to 2.x."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from hexdlt.clients.http import JsonClient, PageError, Token
from hexdlt.clients.paging import all_pages
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.openmetadata.entity_names import fqn
from hexdlt.exporters.openmetadata.wanted import CHART, DASHBOARD, MODEL, PIPELINE, Edge, End, Json
from hexdlt.settings import OpenMetadataSettings

TOKEN_VARIABLE = "OPENMETADATA_TOKEN"
COLLECTIONS = {CHART: "/charts", DASHBOARD: "/dashboards", MODEL: "/dashboard/datamodels", PIPELINE: "/pipelines"}

_PAGE_SIZE = 500
_ALWAYS = "tags,owners,dataProducts,domains,extension,certification,lifeCycle"
_FIELDS = {
    CHART: _ALWAYS.replace("extension", "dashboards"),
    DASHBOARD: f"{_ALWAYS},charts,dataModels",
    MODEL: f"{_ALWAYS},columns",
    PIPELINE: f"{_ALWAYS},tasks",
}


class DailyUsage(NamedTuple):
    day: date
    views: int
    week: int
    month: int


class OpenMetadataClient:
    def __init__(self, settings: OpenMetadataSettings, token: Token | None = None) -> None:
        self._settings = settings
        self._token = token or Token.in_environment(TOKEN_VARIABLE)

    @cached_property
    def _http(self) -> JsonClient:
        base_url = f"{self._settings.site}/api/v1"
        return JsonClient("OpenMetadata", base_url, self._token, None, self._settings.retry_seconds)

    def get(self, path: str, **query: Any) -> Json | None:
        """Returns the object at `path`, or None for a 404. Any other failure raises, as the object may well exist."""
        try:
            return self._object("GET", path, query)
        except ApiError as error:
            if _is_absent(error):
                return None
            raise

    def named(self, collection: str, name: str, **query: Any) -> Json | None:
        return self.get(f"{collection}/name/{quote(name, safe='')}", **query)

    def entity(self, end: End) -> Json | None:
        """Fetches a chart, dashboard, data model or pipeline with its curated fields, even if it is soft-deleted."""
        return self.named(COLLECTIONS[end.kind], end.fqn, fields=_FIELDS[end.kind], include="all")

    def listed(self, collection: str, **query: Any) -> Iterator[Json]:
        def page_after(cursor: str | None) -> tuple[list[Json], str | None]:
            page = self._object("GET", collection, query | {"limit": _PAGE_SIZE, "after": cursor})
            if not isinstance(page.get("data"), list):
                raise ApiError(f"OpenMetadata (GET {collection}) gave a malformed page.")
            return page["data"], (page.get("paging") or {}).get("after")

        return all_pages(page_after, f"OpenMetadata (GET {collection})")

    def edge(self, source: End, target: End) -> Json | None:
        reply = self.get(f"/lineage/getLineageEdge/{source.id}/{target.id}")
        return None if reply is None else reply.get("edge") or {"source": "Manual"}

    def in_service(self, service: str, kinds: Sequence[str]) -> Iterator[tuple[str, Json]]:
        """Yields a service's live entities of these kinds, each with its kind. The first kind is the service's type."""
        if self.named(f"/services/{kinds[0]}Services", fqn(service)) is not None:
            yield from ((kind, one) for kind in kinds for one in self.listed(COLLECTIONS[kind], service=fqn(service)))

    def edges_around(self, end: End, downstream: bool) -> list[tuple[Edge, Json]]:
        """Returns the edges into a live entity, and with `downstream` also those out of it, each with its details.

        From OpenMetadata 2.0 on, these details may come from a cache.
        """
        lineage = self.get(f"/lineage/{end.kind}/{end.id}", upstreamDepth=1, downstreamDepth=int(downstream)) or {}
        nodes = lineage.get("nodes") or ()
        ends = {node["id"]: End(node["type"], node["fullyQualifiedName"], node["id"]) for node in nodes} | {end.id: end}
        return [
            (Edge(ends[edge["fromEntity"]], ends[edge["toEntity"]]), edge.get("lineageDetails") or {})
            for key in ("upstreamEdges", "downstreamEdges")
            for edge in lineage.get(key) or ()
            if ends.keys() >= {edge["fromEntity"], edge["toEntity"]}
        ]

    def has_contract(self, end: End) -> bool:
        return self.get("/dataContracts/entity", entityId=end.id, entityType=end.kind) is not None

    def runs(self, pipeline: End, first: int, last: int) -> list[Json]:
        """Returns the pipeline's runs that began from `first` to `last`, both in milliseconds."""
        return (self.get(_status_path(pipeline), startTs=first - 1, endTs=last + 1) or {}).get("data") or []

    def put_run(self, pipeline: End, status: Json) -> None:
        self.put(_status_path(pipeline), status)

    def delete_run(self, pipeline: End, began: int) -> None:
        self.delete(f"{_status_path(pipeline)}/{began}")

    def usage(self, end: End, until: date) -> list[DailyUsage] | None:
        """Returns those of the last 30 days for which an entity has a count, or None if it is deleted."""
        if (reply := self.get(path := f"/usage/{end.kind}/{end.id}", days=30, date=until.isoformat())) is None:
            return None
        periods = ("dailyStats", "weeklyStats", "monthlyStats")
        try:
            return [
                DailyUsage(date.fromisoformat(one["date"]), *(int(one[period]["count"]) for period in periods))
                for one in reply["usage"]
            ]
        except (KeyError, TypeError, ValueError):
            raise ApiError(f"OpenMetadata (GET {path}) gave malformed usage.") from None

    def set_usage(self, end: End, day: date, count: int) -> None:
        """A POST replaces the day's count, so it is safe to send twice. A PUT would add to it."""
        body = {"date": day.isoformat(), "count": count}
        self._http.request("POST", f"/usage/{end.kind}/{end.id}", body=body, may_be_empty=True)

    def put(self, path: str, body: Json) -> Json:
        return self._object("PUT", path, body=body)

    def put_edge(self, source: End, target: End, details: Json) -> None:
        ends = {
            "fromEntity": {"id": source.id, "type": source.kind},
            "toEntity": {"id": target.id, "type": target.kind},
        }
        self._http.request("PUT", "/lineage", body={"edge": ends | {"lineageDetails": details}}, may_be_empty=True)

    def patch(self, end: End, operations: list[Json]) -> None:
        self._http.request("PATCH", f"{COLLECTIONS[end.kind]}/{end.id}", body=operations)

    def delete_edge(self, source: End, target: End) -> None:
        self.delete(f"/lineage/{source.kind}/{source.id}/{target.kind}/{target.id}")

    def soft_delete(self, end: End) -> None:
        self.delete(f"{COLLECTIONS[end.kind]}/{end.id}", recursive="false", hardDelete="false")

    def restore(self, end: End) -> None:
        self.put(f"{COLLECTIONS[end.kind]}/restore", {"id": end.id})

    def delete(self, path: str, **query: str) -> None:
        """Deletes the object at `path`. An object that is not there counts as deleted."""
        try:
            self._http.request("DELETE", path, query, may_be_empty=True)
        except ApiError as error:
            if not _is_absent(error):
                raise

    def _object(self, method: str, path: str, query: Json | None = None, body: Json | None = None) -> Json:
        reply = self._http.request(method, path, query, body)
        if not isinstance(reply, dict):
            raise ApiError(f"OpenMetadata ({method} {path}) gave a reply that is not an object.")
        return reply


def _is_absent(error: ApiError) -> bool:
    """Whether an error means that the entity does not exist. A 404 page from a proxy does not mean that."""
    return error.status == 404 and not isinstance(error, PageError)


def _status_path(pipeline: End) -> str:
    return f"/pipelines/{quote(pipeline.fqn, safe='')}/status"
