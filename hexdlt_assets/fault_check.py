"""The asset check that does what `hexdlt check` does. It also sends the webhook's messages."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from hexdlt.clients.webhook import Webhook, WebhookError
from hexdlt.exporters.check_verdict import check_verdict
from hexdlt.exporters.markdown_text import code, open_link, table
from hexdlt.model.display import place_text
from hexdlt.model.errors import SettingsError
from hexdlt.queries.results import App, CheckResult, Fault
from hexdlt.settings import Settings
from hexdlt.store.records import Store
from hexdlt.sync.alerts import send_alerts
from hexdlt.sync.checking import check_store
from hexdlt.sync.workspace import configured_kinds
from hexdlt_assets.checks import WAIT_FOR_DISCOVERY
from hexdlt_assets.metadata import MAX_ROWS, Metadata
from hexdlt_assets.naming import Names

WARNING = "warning"
"""The key of the metadata that `hexdlt sync` prints as a note."""
_MAX_CELLS = 5


def fault_check_spec(settings: Settings, names: Names) -> dg.AssetCheckSpec:
    """A fault crosses kinds of source, so there is one check for all. It is on the apps' summary, if there is one."""
    kind = max(configured_kinds(settings), key=lambda one: one.has_apps)
    description = "No dataset or cell is certainly broken, apart from what check.baseline accepts."
    return dg.AssetCheckSpec("nothing_broken", asset=names.summary(kind), description=description)


def fault_check_result(
    context: dg.AssetExecutionContext, key: dg.AssetCheckKey, settings: Settings, store: Store
) -> dg.AssetCheckResult:
    def outcome(passed: bool, description: str, metadata: Metadata, is_error: bool = True) -> dg.AssetCheckResult:
        if WARNING in metadata:
            context.log.warning(metadata[WARNING])
        return dg.AssetCheckResult(
            asset_key=key.asset_key,
            check_name=key.name,
            passed=passed,
            severity=dg.AssetCheckSeverity.ERROR if is_error else dg.AssetCheckSeverity.WARN,
            description=description,
            metadata=metadata,
        )

    try:
        result = check_store(settings, store)
    except SettingsError as error:
        return outcome(False, "The baseline cannot be used, so nothing was checked.", {WARNING: str(error)})
    if result is None:
        return outcome(False, f"Nothing has been traced yet. {WAIT_FOR_DISCOVERY}", {}, is_error=False)
    metadata = _metadata(result)
    try:
        if webhook := Webhook.in_environment():
            send_alerts(result, store, webhook)
    except WebhookError as error:
        metadata[WARNING] = str(error)
    return outcome(not result.faults, " ".join([check_verdict(result), *result.notes]), metadata)


def _metadata(result: CheckResult) -> Metadata:
    apps = [app for app in result.apps if app.shown]
    tables = {
        "broken apps": _table(("App", "Owner", "Views in 30 days", "Broken cells"), list(map(_app_row, apps))),
        "faults": _table(("In", "Source", "Place", "Cause", "Takes down"), list(map(_fault_row, result.faults))),
    }
    return {
        "count": len(result.faults),
        **{label: value for label, value in tables.items() if value},
        "accepted": len(result.accepted),
        "mended": len(result.mended),
        "sound": result.sound,
        "could not be checked": len(result.unchecked),
    }


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> dg.MetadataValue[Any] | None:
    return dg.MetadataValue.md(table(headings, rows, MAX_ROWS)) if rows else None


def _app_row(app: App) -> Sequence[str]:
    more = f" and {len(app.shown) - _MAX_CELLS:,} more" if len(app.shown) > _MAX_CELLS else ""
    views = "" if app.views is None else f"{app.views:,}"
    title = code(app.title) + open_link(app.link or "")
    return title, code(app.owner), views, ", ".join(map(code, app.shown[:_MAX_CELLS])) + more


def _fault_row(fault: Fault) -> Sequence[str]:
    place = code(place_text(fault.file, fault.line))
    return code(fault.title), code(fault.made_in), place, code(fault.reason, limit=400), f"{len(fault.takes_down):,}"
