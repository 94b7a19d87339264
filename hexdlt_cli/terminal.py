"""Writes to the terminal. Users' text stays text: it cannot carry escape codes."""

import io
import sys

import click

from hexdlt.text.controls import CONTROL


def printable(text: str) -> str:
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def write(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    click.echo(text, nl=False)
