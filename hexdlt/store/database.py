"""Connects to the store's database, keeps its schema current, and locks it between processes."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.exc import ArgumentError, DBAPIError

from hexdlt.model.errors import HexdltError, SettingsError
from hexdlt.settings import Settings
from hexdlt.store.schema import VERSION, VERSION_TABLE, metadata

BUSY_SECONDS = 30
LOCK_SECONDS = 1800

_SECRETS_MASKED = "0005"


class StoreError(HexdltError):
    """The store cannot be read or written. Nothing in it is lost."""


def store_url(settings: Settings) -> sa.URL:
    if settings.store_url is None:
        return sa.URL.create("sqlite", database=str(settings.path(settings.state) / "store.db"))
    try:
        url = sa.make_url(settings.store_url)
    except (ArgumentError, ValueError):
        raise SettingsError("store_url is not a database URL, such as postgresql://host/database.") from None
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(settings.path(Path(url.database or ""))))
    if url.get_backend_name() != "postgresql":
        raise SettingsError("store_url must name a PostgreSQL database (postgresql://) or a SQLite file (sqlite:///).")
    return url


def sqlite_file(url: sa.URL) -> Path | None:
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


class Database:
    def __init__(self, url: sa.URL, migrate: bool = True) -> None:
        self._file = sqlite_file(url)
        self._name = str(self._file or url.set(query={}).render_as_string(hide_password=True))
        with self._explained():
            self._engine = _sqlite_engine(url, self._file) if self._file else _server_engine(url)
        if migrate:
            self.migrate()

    def migrate(self, target: str | None = None) -> None:
        """Migrates the store to the `target` format, which is by default the current one."""
        if (version := self.version()) != (target := target or VERSION):
            may_hold_secrets = version is not None and version < _SECRETS_MASKED <= target
            # Done before the upgrade as well as after, so that a process killed in between leaves no old page behind.
            if may_hold_secrets and self._file:
                self._drop_free_pages()
            self._upgrade(target)
            if may_hold_secrets:
                self._drop_free_pages()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Opens a connection whose reads all see the store as it was at one moment."""
        with self._explained(), self._engine.connect() as connection:
            if not self._file:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Opens a connection whose writes all go in one transaction."""
        with self._explained(), self._engine.connect() as connection, connection.execution_options(writes=True).begin():
            yield connection

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Takes a named lock that one process can hold at a time. The lock is released if that process dies."""
        if self._file:
            lock = FileLock(f"{self._file}.{name}.lock", timeout=LOCK_SECONDS)
            with self._explained():
                lock.acquire()
            try:
                yield
            finally:
                lock.release()
            return
        with self.writing() as connection:
            connection.execute(sa.select(sa.func.set_config("lock_timeout", f"{LOCK_SECONDS}s", True)))
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(f"hexdlt.{name}".encode()))))
            yield

    def version(self) -> str | None:
        """Returns the store's format, or None for an empty database. Raises `StoreError` if the format is too new."""
        with self.reading() as connection:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                return None
            version: str | None = connection.scalar(
                sa.select(sa.column("version_num")).select_from(sa.table(VERSION_TABLE))
            )
        if version is not None and version > VERSION:
            message = f"The store {self._name} has format {version}, and this hexdlt reads up to {VERSION}."
            raise StoreError(f"{message} Upgrade hexdlt.")
        return version

    def _upgrade(self, target: str) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "hexdlt.store:migrations")
        with self.lock("migration"), self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, target)

    def _drop_free_pages(self) -> None:
        """Rebuilds the database's files, which until then still hold the rows that were deleted or replaced."""
        if self._file:
            with self.lock("migration"), self._explained(), closing(self._engine.raw_connection()) as connection:
                connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
            return
        with self._explained(), self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as session:
            session.exec_driver_sql(f"VACUUM FULL {', '.join(metadata.tables)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise StoreError(f"Another run has held the store {self._name} for over {LOCK_SECONDS} s.") from None
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = cause_of(error)
            is_damaged = "malformed" in cause or "not a database" in cause
            advice = " Restore it from a backup, or delete it and sync." if is_damaged else ""
            raise StoreError(f"The store {self._name} cannot be used: {cause}.{advice}") from None


def cause_of(error: Exception) -> str:
    """Returns the first line of the driver's error. SQLAlchemy's own message is avoided because it quotes the data."""
    cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    return f"{cause} (is the disk full?)" if cause == "disk I/O error" else cause


def make_state_folder(folder: Path) -> None:
    """Creates the state folder with a .gitignore, since it often lies in a checkout and must not be committed.

    A folder that exists already is left alone, because it may hold files that the user wants in Git.
    """
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def _server_engine(url: sa.URL) -> sa.Engine:
    try:
        # Name the driver that the `postgres` extra installs, in case SQLAlchemy's default changes.
        url = url.set(drivername="postgresql+psycopg2") if url.drivername == "postgresql" else url
        return sa.create_engine(url, pool_pre_ping=True, hide_parameters=True)
    except (ImportError, ArgumentError) as error:
        raise SettingsError(
            f"store_url needs a driver that is not installed ({error}). Install hexdlt with its `postgres` extra."
        ) from None


def _sqlite_engine(url: sa.URL, file: Path) -> sa.Engine:
    make_state_folder(file.parent)
    engine = sa.create_engine(
        url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        # SQLite does not make two processes wait for each other when both switch a new file to WAL.
        with FileLock(f"{file}.open.lock", timeout=BUSY_SECONDS):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        # Text that is removed from a source, such as a secret that masking missed, must leave the file too.
        connection.execute("PRAGMA secure_delete = ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A writer locks up front. Locking midway fails, without waiting, if another process has written since.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
