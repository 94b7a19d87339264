"""The command behind the pre-commit hook."""

import os
from typing import Any

import click

from hexdlt_cli.diff import diff


@click.command(
    "pre-commit",
    hidden=True,
    params=[one for one in diff.params if one.name not in ("old", "new")],
)
@click.pass_context
def pre_commit(context: click.Context, /, **options: Any) -> None:
    """Run diff on what is staged, or on the commits that pre-commit names for a push or for --from-ref."""
    from hexdlt.clients.folders import repository

    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    if start and end:
        old, new = repository.merge_base(start, end), end
    else:
        # The work tree would not do, since an untracked file there can hide a break or make one.
        old, new = repository.committed_tree(), repository.staged_tree()
    if old == new:
        click.echo("Nothing is staged, so nothing was compared. To check a branch, pass --from-ref and --to-ref.")
        return
    repository.leave_hook_environment()
    context.invoke(diff, old=old, new=new, **options)
