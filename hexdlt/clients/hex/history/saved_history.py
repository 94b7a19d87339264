"""Reads query history that was saved as CSV, JSON or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hexdlt.files import MAX_FILE_BYTES, read_text
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.sources.hex.query_history import MARKER, REDACTED
from hexdlt.sources.listing import ReadError

_TEXT_COLUMNS = ("query_text", "query", "statement_text", "querytxt", "argument", "text")
_TIME_COLUMNS = ("start_time", "creation_time", "starttime", "event_time")
_NULLS = ("", "none", "null", "\\n", "nan", "nat")
_JSON_START = re.compile(r"\s*(?:\{|\[\s*[{\]])")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 20

Row = tuple[int, dict[str, object]]
"""A line number, and the values by column."""


def saved_queries(file: Path, days: int) -> Iterator[str]:
    """Yields a file's queries from the last `days` days that are Hex's or are redacted. An undated row is recent."""
    since = datetime.now(UTC) - timedelta(days=days)
    try:
        text = read_text(file).replace("\xa0", " ")
        if not text.strip():
            raise _malformed("The file is empty.", 1)
        for line, row in _joined(_json_rows(text) if _JSON_START.match(text) else _csv_rows(text)):
            # Redshift has its text in `querytxt`, and a number in `query`.
            texts = (str(row.get(name)).strip() for name in _TEXT_COLUMNS)
            query = next((one for one in texts if MARKER in one or one == REDACTED), None)
            when = next((row[name] for name in _TIME_COLUMNS if str(row.get(name)).strip().lower() not in _NULLS), None)
            if query and (when is None or _moment(when, line) >= since):
                yield query
    except SourceError as error:
        raise ReadError(f"{error.finding(str(file)).place}: {error}") from None


def _joined(rows: Iterable[Row]) -> Iterator[Row]:
    """Joins the pieces of each query into one row, since Redshift's `sys_query_text` has a row for each piece."""
    pieces: dict[str, dict[int, Row]] = {}
    for line, row in rows:
        if {"query_id", "text"} <= row.keys() and (sequence := str(row.get("sequence")).strip()).isdecimal():
            pieces.setdefault(str(row["query_id"]), {})[int(sequence)] = (line, row)
        else:
            yield line, row
    for group in pieces.values():
        line, first = group[min(group)]
        yield line, first | {"text": "".join(str(group[at][1]["text"]) for at in sorted(group))}


def _json_rows(text: str) -> Iterator[Row]:
    """Yields the rows of a JSON file: an object on each line, or else a single object or a single list of objects."""
    is_whole = re.match(r"\s*(?:\[|\{\s*\n)", text)
    for line, content in enumerate([text] if is_whole else text.split("\n"), 1):
        try:
            found = json.loads(content.strip() or "[]")
            objects = found if isinstance(found, list) else [found]
            rows = [{_column(name): value for name, value in one.items()} for one in objects]
        except (ValueError, AttributeError, RecursionError) as error:
            raise _malformed("This line is not a JSON object.", line + getattr(error, "lineno", 1) - 1) from None
        if any(row.keys().isdisjoint(_TEXT_COLUMNS) for row in rows):
            raise _no_query_column(line)
        yield from ((line, row) for row in rows)


def _csv_rows(text: str) -> Iterator[Row]:
    lines = text.split("\n", _HEADER_WITHIN_LINES)
    # A spreadsheet may put a title above the header, and chooses its own delimiter.
    headers = (
        (at, sign, [_column(name) for name in line.split(sign)])
        for at, line in enumerate(lines[:-1] or lines)
        for sign in [max(_DELIMITERS, key=line.count)]
    )
    skipped, delimiter, names = next((found for found in headers if set(found[2]) & set(_TEXT_COLUMNS)), (0, "", []))
    if not names:
        raise _no_query_column(1)
    csv.field_size_limit(MAX_FILE_BYTES)
    body = io.StringIO("\n".join(lines[skipped + 1 :]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for values in reader:
            yield skipped + 1 + reader.line_num, dict(zip(names, values, strict=False))
    except csv.Error as error:
        raise _malformed(f"The file is not valid CSV: {error}.", skipped + 1 + reader.line_num) from None


def _column(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip("\"'").strip().lower())


def _moment(value: object, line: int) -> datetime:
    text = re.sub(r"\s*(?:UTC|Z)$|\s+(?=[+-]\d\d:?\d\d$)", "", str(value).strip())
    try:
        if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e12 else 1), UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise _malformed(
            f"{text[:40]!r} is not a time such as 2026-03-31 14:05:00. Save times in that form.", line
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _no_query_column(line: int) -> SourceError:
    return _malformed(f"No column holds the query. Call it one of: {', '.join(_TEXT_COLUMNS)}.", line)


def _malformed(message: str, line: int) -> SourceError:
    return SourceError(Code.UNREADABLE_FILE, message, line)
