"""Opens the store for reading."""

from contextlib import closing

from hexdlt.graph import Graph
from hexdlt_resources.settings import Settings
from hexdlt_resources.store.database import Database, StoreError, sqlite_file, store_url
from hexdlt_resources.store.records import Store


def stored_graph(settings: Settings) -> Graph:
    url = store_url(settings)
    if (file := sqlite_file(url)) and not file.exists():
        raise StoreError(f"There is no store at {file}. Run `hexdlt sync` first, or name its settings with --config.")
    with closing(Database(url)) as database:
        return Store(database).graph()
