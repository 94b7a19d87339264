"""Errors whose message is written for the person running hexdlt."""

from hexdlt.model.findings import Code, Finding


class HexdltError(Exception):
    """The base of every error that hexdlt raises on purpose."""


class SettingsError(HexdltError):
    """The settings or the catalog file cannot be used."""


class SourceError(HexdltError):
    """A piece of source code cannot be read. `line` counts from the start of that piece, not of its file."""

    def __init__(self, code: Code, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.line = line

    def finding(self, file: str) -> Finding:
        return Finding(self.code, str(self), file=file, line=self.line)
