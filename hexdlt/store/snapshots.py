"""Keeps the last good answer from each service that analysis draws on, so that analysis needs only the store."""

from typing import Any

import sqlalchemy as sa

from hexdlt.store.database import Database
from hexdlt.store.documents import dump, load
from hexdlt.store.schema import snapshots


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str, kind: Any) -> Any:
        """Loads the snapshot of this name as the type `kind`, such as `list[Table]`. Returns None if there is none."""
        with self._database.reading() as connection:
            content = connection.scalar(sa.select(snapshots.c.content).where(snapshots.c.name == name))
        return None if content is None else load(content, kind)

    def names(self, prefix: str) -> list[str]:
        query = sa.select(snapshots.c.name).where(snapshots.c.name.startswith(prefix, autoescape=True))
        with self._database.reading() as connection:
            return sorted(connection.scalars(query))

    def put(self, name: str, value: object, kind: Any) -> None:
        content = dump(value, kind)
        with self._database.lock("snapshots"), self._database.writing() as connection:
            if connection.scalar(sa.select(snapshots.c.content).where(snapshots.c.name == name)) != content:
                connection.execute(snapshots.delete().where(snapshots.c.name == name))
                connection.execute(snapshots.insert(), {"name": name, "content": content})

    def drop(self, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute(snapshots.delete().where(snapshots.c.name == name))
