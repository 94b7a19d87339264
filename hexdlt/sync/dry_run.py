"""A sync that changes nothing: it runs on a copy of the store, and only reads from OpenMetadata."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from hexdlt.settings import Settings
from hexdlt.sources.listing import Side
from hexdlt.store.database import Database, sqlite_file, store_url
from hexdlt.store.documents import Stage
from hexdlt.store.records import Store
from hexdlt.store.schema import VERSION
from hexdlt.sync.batch import Batch
from hexdlt.sync.discovery import Discovery, discover_and_record, outdated
from hexdlt.sync.openmetadata.publisher import Published
from hexdlt.sync.outcomes import Done, Failed
from hexdlt.sync.planner import catch_up
from hexdlt.sync.workspace import Workspace


@dataclass(slots=True)
class Plan:
    discoveries: dict[Side, Discovery]
    due: dict[Side, set[str]]
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def plan_sync(settings: Settings, full: bool, allow_empty: bool) -> Plan:
    """Sources are read, and not only listed, when there is a server to compare them with."""
    with scratch_workspace(settings) as workspace:
        store, publishes = workspace.store, workspace.directory is not None
        discoveries = {side: discover_and_record(workspace, side, allow_empty) for side in workspace.sources}
        plan = Plan(discoveries, {side: set() for side in Side})
        for side, discovery in discoveries.items():
            plan.notes += discovery.notes
            plan.errors += discovery.errors
            if full:
                store.expire(side)
        outcomes = list(catch_up(workspace, full, dry_run=True))
        for side, discovery in discoveries.items():
            plan.due[side].update(keys := outdated(store, side, discovery.entries, publishes))
            if publishes:
                outcomes += Batch(workspace, side, list(Stage), reread=False, dry_run=True).run(keys)
        for outcome in outcomes:
            if isinstance(outcome, Failed):
                plan.errors.append(f"{outcome.side.noun} {outcome.key}: {outcome.failure.message}")
            elif outcome.stage is Stage.EDGES:
                plan.due[outcome.side].add(outcome.key)
        published = [one.result for one in outcomes if isinstance(one, Done) and isinstance(one.result, Published)]
        plan.changes = list(dict.fromkeys(change for one in published for change in one.changes))
        plan.notes = list(dict.fromkeys([*plan.notes, *(note for one in published for note in one.notes)]))
    return plan


@contextmanager
def scratch_workspace(settings: Settings) -> Iterator[Workspace]:
    """On a copy of the store that is thrown away. Requests still take their turns in the real one."""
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
