"""Finds the workspace files that a pipeline's libraries select."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hexdlt.dlt.notebooks import SUFFIXES
from hexdlt.findings import Code, Finding
from hexdlt_resources.databricks.client import DatabricksClient, Json
from hexdlt_resources.retrying import ApiError

MAX_DEPTH = 20

_ROOT = "/Workspace"
_FOLDERS = ("DIRECTORY", "REPO")


class WorkspaceFile(NamedTuple):
    label: str
    """Its path without `/Workspace`, which specs and listings may each have or not."""
    path: str
    language: str | None
    modified_at: int | None


class Libraries:
    """Remembers what it has seen, since pipelines share folders."""

    def __init__(self, client: DatabricksClient) -> None:
        self._folder = cache(client.folder)
        self._status = cache(client.status)

    def select(self, include: str, declared_in: str | None) -> Iterator[WorkspaceFile | Finding]:
        """Only the workspace can say whether a path is a file or a folder."""
        path = include.removesuffix("**").rstrip("/") or "/"
        found = self._locate(path)
        if found is None:
            message = f"Library {include} is not in the workspace. Restore it, or remove it from the pipeline."
            yield Finding(Code.UNREADABLE_FILE, message, file=declared_in)
        elif found.get("object_type") in _FOLDERS:
            yield from self._walk(found["path"], 1)
        else:
            yield _file(found)

    def _locate(self, path: str) -> Json | None:
        spellings = [path, _label(path) if path.startswith(f"{_ROOT}/") else _ROOT + path]
        # A notebook loses its extension when it is imported.
        spellings += [spelling.rpartition(".")[0] for spelling in spellings if spelling.lower().endswith(SUFFIXES)]
        for spelling in spellings:
            try:
                return self._status(spelling) | {"path": spelling}
            except ApiError as error:
                if error.status not in (400, 404):
                    raise
        return None

    def _walk(self, folder: str, depth: int) -> Iterator[WorkspaceFile | Finding]:
        for item in self._folder(folder):
            kind, path = item.get("object_type"), str(item.get("path"))
            # By name under the folder, in the spelling that is known to work.
            item = item | {"path": f"{folder.rstrip('/')}/{path.rpartition('/')[2]}"}
            if kind in _FOLDERS and depth <= MAX_DEPTH:
                yield from self._walk(item["path"], depth + 1)
            elif kind in _FOLDERS:
                yield Finding(
                    Code.TOO_LARGE, f"Folders over {MAX_DEPTH} deep are not read. Move it up.", file=_label(path)
                )
            elif (kind == "NOTEBOOK" and item.get("language") not in ("SCALA", "R")) or (
                kind == "FILE" and path.lower().endswith(SUFFIXES)
            ):
                yield _file(item)


def _file(item: Json) -> WorkspaceFile:
    language = item.get("language")
    return WorkspaceFile(
        _label(item["path"]), item["path"], language and str(language).lower(), item.get("modified_at")
    )


def _label(path: str) -> str:
    return path.removeprefix(_ROOT) if path.startswith(f"{_ROOT}/") else path
