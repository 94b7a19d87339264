"""Checks all that the store holds. The result is kept, since finding it reads all the lineage."""

from hexdlt.clients.baseline_file import read_baseline
from hexdlt.model.keys import content_hash
from hexdlt.queries.check.checking import check
from hexdlt.queries.results import CheckResult
from hexdlt.settings import Settings
from hexdlt.sources.registry import KINDS
from hexdlt.store.documents import Stage, basis_of, dump, load
from hexdlt.store.records import Store
from hexdlt.store.stored_lineage import StoredLineage
from hexdlt.sync.unread import unread_sources

_SNAPSHOT = "check"


def check_store(settings: Settings, store: Store) -> CheckResult | None:
    """Returns None if nothing is traced yet. Raises `SettingsError` if the baseline cannot be used."""
    lineage, own = StoredLineage(store), settings.check
    if not lineage.has_current():
        return None
    baseline = read_baseline(settings.path(own.baseline)) if own.baseline else []
    unread = list(unread_sources(store))
    # A pipeline's details are left out, since they change with each of its runs.
    apps = [(store.entries(kind), sorted(store.usage(kind).items())) for kind in KINDS if kind.has_apps]
    edges, findings = sorted(store.digests(Stage.EDGES).items()), sorted(map(ascii, store.findings_outside_analysis()))
    basis = basis_of(content_hash(ascii((edges, findings, apps, unread, baseline, own.complete_schemas))))
    kept_basis, kept = store.snapshots.get(_SNAPSHOT, tuple[str, str]) or ("", "")
    if kept_basis == basis:
        return load(kept, CheckResult)
    result = check(lineage.in_groups(), own.complete_schemas, baseline, unread)
    store.snapshots.put(_SNAPSHOT, (basis, dump(result)), tuple[str, str])
    return result
