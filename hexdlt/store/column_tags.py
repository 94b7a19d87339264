"""Keeps the tags that people have put on columns. No analysis draws on them, so a new tag has nothing traced again."""

from collections.abc import Iterable
from typing import NamedTuple

from hexdlt.queries.estate.tags import ColumnTag, Tags
from hexdlt.settings import Settings
from hexdlt.store.snapshots import Snapshots

OPENMETADATA, UNITY_CATALOG = "OpenMetadata", "Unity Catalog"
NEEDS_WAREHOUSE = "Unity Catalog's tags are not read. Set databricks.warehouse_id to read them."


class _Reading(NamedTuple):
    problem: str | None = None


class StoredTags:
    """One catalog's tags, in as many listings as it takes requests to read them."""

    def __init__(self, snapshots: Snapshots, catalog: str) -> None:
        self._snapshots = snapshots
        self._catalog = catalog
        self._prefix = f"tags/{catalog}/"
        self._reading = f"tag-reading/{catalog}"

    def put(self, listing: str, tags: Iterable[ColumnTag]) -> None:
        self._snapshots.put(self._prefix + listing, sorted(tags, key=ascii), list[ColumnTag])

    def drop(self, listing: str) -> None:
        self._snapshots.drop(self._prefix + listing)

    def record(self, problem: str | None) -> None:
        """Records how the latest attempt to read the tags went."""
        self._snapshots.put(self._reading, _Reading(problem), _Reading)

    def all(self) -> list[ColumnTag]:
        listings = (self._snapshots.get(name, list[ColumnTag]) for name in self._snapshots.names(self._prefix))
        return [tag for listing in listings for tag in listing or ()]

    def warnings(self) -> list[str]:
        if self._snapshots.get(self._reading, _Reading) is None:
            return [f"{self._catalog}'s tags have not been read yet. Run `hexdlt sync`."]
        return self.failures()

    def failures(self) -> list[str]:
        reading: _Reading = self._snapshots.get(self._reading, _Reading) or _Reading()
        said = f"{self._catalog}'s tags could not be read at the last sync, so any that were read before stand in."
        return [f"{said} {reading.problem}"] if reading.problem else []


def tag_catalogs(settings: Settings) -> list[str]:
    """Returns the catalogs whose tags `sync` reads."""
    databricks = settings.databricks
    is_named = {
        OPENMETADATA: settings.openmetadata.url,
        UNITY_CATALOG: databricks.host and databricks.unity_catalog and databricks.warehouse_id,
    }
    return [catalog for catalog, named in is_named.items() if named and settings.sensitive.tags]


def tag_failures(settings: Settings, snapshots: Snapshots) -> list[str]:
    return [failure for catalog in tag_catalogs(settings) for failure in StoredTags(snapshots, catalog).failures()]


def lacks_warehouse(settings: Settings) -> bool:
    databricks = settings.databricks
    return (
        bool(settings.sensitive.tags and databricks.host and databricks.unity_catalog) and not databricks.warehouse_id
    )


def personal_tags(settings: Settings, snapshots: Snapshots) -> Tags:
    """Returns the stored tags that `sensitive.tags` names. Those of a catalog that is no longer read do not count."""
    catalogs = [StoredTags(snapshots, catalog) for catalog in tag_catalogs(settings)]
    found = [tag for one in catalogs for tag in one.all() if tag.matches(settings.sensitive.tags)]
    warnings = [warning for one in catalogs for warning in one.warnings()]
    return Tags(found, warnings + [NEEDS_WAREHOUSE] * lacks_warehouse(settings))
