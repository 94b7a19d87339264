"""Spaces the requests to a service evenly. The next free time is kept in the store, so all runs share one limit."""

import time
from importlib import import_module

import sqlalchemy as sa

from hexdlt.store.database import Database
from hexdlt.store.schema import turns

_SAFETY = 1.01
"""Stretches the interval, so that a request which arrives a little early or late never breaks a minute's limit."""
_LONGEST_QUEUE_SECONDS = 3600


class Pacer:
    """Paces all of a service's routes in one queue, since Hex limits routes by group and does not name their groups."""

    def __init__(self, database: Database, service: str, requests_per_minute: float) -> None:
        self._database = database
        self._service = service
        self._interval = _SAFETY * 60 / requests_per_minute

    def wait_turn(self) -> None:
        turn = self._advance(time.time(), self._interval)
        time.sleep(max(turn - time.time(), 0))

    def hold(self, seconds: float) -> None:
        self._advance(time.time() + seconds, 0)

    def _advance(self, earliest: float, interval: float) -> float:
        """Reserves and returns the first free time from `earliest` on, in one statement so that runs cannot race."""
        with self._database.writing() as connection:
            insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(turns)
            # A stored time that is far ahead can only come from a wrong clock, so it is ignored.
            is_queued = turns.c.next_at.between(earliest, earliest + max(_LONGEST_QUEUE_SECONDS, 2 * interval))
            statement = insert.values(name=self._service, next_at=earliest + interval).on_conflict_do_update(
                index_elements=[turns.c.name],
                set_={"next_at": sa.case((is_queued, turns.c.next_at), else_=earliest) + interval},
            )
            next_at: float = connection.execute(statement.returning(turns.c.next_at)).scalar_one()
        return next_at - interval
