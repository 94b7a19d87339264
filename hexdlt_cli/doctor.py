"""`hexdlt doctor`."""

import click
import yaml

from hexdlt.model.errors import SettingsError
from hexdlt.settings import Settings
from hexdlt.sync.checks import Check
from hexdlt.sync.diagnosis import Diagnosis, Gap
from hexdlt.sync.dry_run import scratch_workspace
from hexdlt.sync.openmetadata.write_check import check_writes
from hexdlt.sync.workspace import configured_kinds
from hexdlt_cli.terminal import printable

_PURPOSES = {
    "type": "its SQL is read as generic SQL",
    "service": "a name that two services hold is ambiguous",
    "database": "schema.table must be unique to resolve",
    "schema": "a bare table name does not resolve",
}


def print_diagnosis(settings: Settings, writes: bool) -> bool:
    """Whether everything that hexdlt needs is there."""
    kinds = configured_kinds(settings)
    if writes and not settings.openmetadata.url:
        raise SettingsError("--write tests publishing, and the settings name no server. Set openmetadata.url.")
    checks: list[Check] = []

    def report(check: Check) -> None:
        checks.append(check)
        word, colour = (
            ("ok", "green") if check.passed else ("FAILED", "red") if check.required else ("warning", "yellow")
        )
        click.echo(f"{click.style(f'{word:8}', fg=colour)}{printable(check.title)}: {printable(check.detail)}")

    with scratch_workspace(settings) as workspace:
        diagnosis = Diagnosis(workspace)
        diagnosis.run()
        for check in diagnosis.checks:
            report(check)
        if writes and diagnosis.reaches_openmetadata:
            check_writes(settings.openmetadata, kinds, report)
        _print_gaps(list(diagnosis.gaps()), settings)
    return all(check.passed or not check.required for check in checks)


def _print_gaps(gaps: list[Gap], settings: Settings) -> None:
    if not gaps:
        return
    click.echo("\nSome connections lack settings.")
    for key, purpose in _PURPOSES.items():
        if any(key in gap.missing for gap in gaps):
            click.echo(f"  Without a {key}, {purpose}.")
    click.echo("Merge these lines into hexdlt.yaml, with the keys that you can fill in:\n\nhex:\n  connections:")
    names = [gap.connection.name for gap in gaps]
    for connection, missing in gaps:
        by_name = (
            connection.name and names.count(connection.name) == 1 and connection.id not in settings.hex.connections
        )
        key = (connection.name if by_name else connection.id) or ""
        present = settings.hex.connections.get(key)
        kept = present.model_dump(by_alias=True, exclude_none=True) if present else {}
        entry = {key: kept | {name: f"<{name}>" for name in missing}}
        line = yaml.safe_dump(entry, default_flow_style=None, sort_keys=False, allow_unicode=True, width=10_000)
        click.echo(f"    {printable(line.strip())}" + (f"  # {printable(connection.type)}" if connection.type else ""))
