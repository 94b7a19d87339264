"""Fetches Hex's data connections once a run, and keeps them in the store for analysis."""

from collections.abc import Callable, Iterable
from functools import cached_property

from hexdlt.clients.hex.hex_api import HexClient
from hexdlt.clients.hex.replies import DataConnection
from hexdlt.clients.retrying import ApiError
from hexdlt.model.names import Connection
from hexdlt.store.snapshots import Snapshots

_SNAPSHOT = "hex/connections"


def stored_connections(snapshots: Snapshots) -> list[Connection]:
    return snapshots.get(_SNAPSHOT, list[Connection]) or []


class Connections:
    def __init__(
        self, client: Callable[[], HexClient], snapshots: Snapshots, in_use: Callable[[], Iterable[str]]
    ) -> None:
        self._client = client
        self._in_use = in_use
        self._snapshots = snapshots
        self._asked_for: set[str | None] = set()

    @cached_property
    def failure(self) -> ApiError | None:
        """The error that kept the connections from being read, if any. The first access fetches and stores them."""
        try:
            listed = self._client().connections()
            self._keep(listed)
            self._asked_for.update(one.id for one in listed if one.details)
            # The list may leave out the details, and it leaves out connections that belong to one project.
            self.include([*(one.id for one in listed), *self._in_use()])
        except ApiError as error:
            return error
        return None

    def include(self, connection_ids: Iterable[str]) -> None:
        """Fetches and stores the connections not yet fetched. The first error is raised only after all are tried."""
        errors = []
        for connection_id in sorted(set(connection_ids) - self._asked_for):
            try:
                self._keep(list(filter(None, [self._one(connection_id)])))
                self._asked_for.add(connection_id)
            except ApiError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _one(self, connection_id: str) -> DataConnection | None:
        try:
            return self._client().connection(connection_id)
        except ApiError as error:
            if error.status in (400, 403, 404):
                return None
            raise

    def _keep(self, found: list[DataConnection]) -> None:
        # A connection that is no longer listed stays, since published apps still name it.
        known = {connection.id: connection for connection in stored_connections(self._snapshots)}
        for one in found:
            known[one.id] = (
                one.defaults() if one.details else known.get(one.id, Connection()).overridden_by(one.defaults())
            )
        self._snapshots.put(
            _SNAPSHOT, sorted(known.values(), key=lambda connection: connection.id or ""), list[Connection]
        )
