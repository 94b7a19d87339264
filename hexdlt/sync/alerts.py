"""Tells a webhook which apps have newly broken and which have recovered. The store keeps what it has been told."""

from hexdlt.clients.webhook import Webhook
from hexdlt.exporters.slack import Outage, broken_message, recovered_message
from hexdlt.queries.results import CheckResult, Fault
from hexdlt.sources.registry import KINDS
from hexdlt.store.records import Store
from hexdlt.store.stored_lineage import details_of

_SNAPSHOT = "outages"
_Outages = dict[str, Outage]


def send_alerts(result: CheckResult, store: Store, webhook: Webhook) -> None:
    """Sends at most two messages. One that raises `WebhookError` is not recorded, and so is sent next time."""
    with store.lock("alerts"):
        told: _Outages = store.snapshots.get(_SNAPSHOT, _Outages) or {}
        broken = _outages(result)
        if fresh := [outage for key, outage in broken.items() if key not in told]:
            webhook.post(broken_message(fresh))
        # An app that is deleted or unpublished has not recovered.
        published = _published(store)
        told = {key: outage for key, outage in (told | broken).items() if key in published}
        store.snapshots.put(_SNAPSHOT, told, _Outages)
        # Nor has one whose fault is now accepted, or cannot be looked for just now.
        still = {*broken, *(app.id for fault in result.accepted for app in fault.apps if app.shown)}
        still.update(key for key, outage in told.items() if result.notes and outage.lacks_table)
        if recovered := [outage for key, outage in told.items() if key not in still]:
            webhook.post(recovered_message(recovered, result.unchecked))
            store.snapshots.put(_SNAPSHOT, {key: told[key] for key in told if key in still}, _Outages)


def _outages(result: CheckResult) -> _Outages:
    """Returns the apps that show something broken, by id, the most viewed first."""
    apps = {app.id: app for app in result.apps if app.shown}
    faults: dict[str, list[Fault]] = {key: [] for key in apps}
    for fault in result.faults:
        for app in (app for app in fault.apps if app.shown):
            faults[app.id].append(fault)
    return {key: Outage.of(app, faults[key]) for key, app in apps.items()}


def _published(store: Store) -> set[str]:
    entries = (entry for kind in KINDS if kind.has_apps for entry in store.entries(kind).values())
    return {entry.key for entry in entries if details_of(entry).published}
