"""The command that `action.yml` runs."""

import sys

import click

from hexdlt_cli.diff import crash_is_no_verdict


@click.command("github-action", hidden=True)
def github_action() -> None:
    """Check the change that started a GitHub workflow. The inputs are in the environment."""
    with crash_is_no_verdict():
        from hexdlt_cli.github.run import run_action

        exit_code = run_action()
    sys.exit(exit_code)
