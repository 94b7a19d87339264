"""A sync that changes nothing: it runs on a copy of the store, and only reads from OpenMetadata."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from hexdlt.settings import Settings
from hexdlt.sources.kind import SourceKind
from hexdlt.store.database import Database, sqlite_file, store_url
from hexdlt.store.records import Store
from hexdlt.store.schema import VERSION
from hexdlt.sync.planner import Report, Sync
from hexdlt.sync.workspace import Workspace


class _DryRun(Sync):
    def execute(self, kind: SourceKind, keys: Sequence[str]) -> None:
        self.reports[kind].traced.update(keys)
        # Sources are read, and not only listed, when there is a server to compare them with.
        if self.workspace.openmetadata:
            super().execute(kind, keys)


def dry_run(settings: Settings, full: bool, allow_empty: bool) -> dict[SourceKind, Report]:
    """Reports what a sync would trace, retire and write. `full` and `allow_empty` are as for `Sync`."""
    with scratch_workspace(settings) as workspace:
        return _DryRun(workspace, full, allow_empty, dry_run=True).run()


@contextmanager
def scratch_workspace(settings: Settings) -> Iterator[Workspace]:
    """Opens a workspace on a temporary copy of the store. Requests are still paced through the real store."""
    url = store_url(settings)
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        scratch_url = sa.URL.create("sqlite", database=f"{folder}/store.db")
        turns_in = copy = stack.enter_context(closing(Database(scratch_url, migrate=False)))
        if (file := sqlite_file(url)) is None or file.exists():
            # Only the copy is migrated, so that an upgrade can be tried and taken back.
            real = stack.enter_context(closing(Database(url, migrate=False)))
            if version := real.version():
                copy.migrate(version)
                _copy_rows(real, copy)
                turns_in = real if version == VERSION else copy
        copy.migrate()
        yield Workspace(settings, Store(copy, turns_in=turns_in))


def _copy_rows(real: Database, copy: Database) -> None:
    with real.reading() as source, copy.writing() as target:
        schema = sa.MetaData()
        schema.reflect(target)
        for table in schema.sorted_tables:
            target.execute(table.delete())
            for rows in source.execute(table.select().execution_options(yield_per=200)).mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
