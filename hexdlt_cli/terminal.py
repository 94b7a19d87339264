"""Writes to the terminal. Users' text stays text: it cannot carry escape codes."""

import io
import sys

import click

from hexdlt.exporters.controls import CONTROL
from hexdlt.model.errors import HexdltError


def printable(text: str) -> str:
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def write(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        click.echo(text, nl=False)
    except BrokenPipeError:
        # click ends quietly on this, as `| head` expects.
        raise
    except OSError as error:
        # Python would try once more as it exits, and fail aloud.
        sys.stdout = io.StringIO()
        raise HexdltError(f"The output cannot be written: {error.strerror}.") from None
