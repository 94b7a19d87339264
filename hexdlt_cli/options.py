"""What several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hexdlt.settings import Settings

PATH = click.Path(exists=True, readable=False, path_type=Path)

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, exists=True, path_type=Path),
    help="The settings file.  [default: ./hexdlt.yaml]",
)
paths_argument = click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")


def format_option(*forms: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--format", "form", type=click.Choice(forms), default=forms[0], show_default=True)


def settings_from(file: Path | None) -> "Settings":
    from hexdlt.settings import find_settings

    return find_settings(file)
