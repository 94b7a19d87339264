"""A file of code, and a piece of code with its place in a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hexdlt.model.placeholders import Reason, placeholder
from hexdlt.secrets.detection import is_secret

DEPLOYED = placeholder(Reason.UNSET, "workspace.file_path")
"""The placeholder for the folder that a bundle is deployed to."""
_WORDS = [re.compile(one) for one in (r"\w+", r"[\w$-]+", r'(?<=[`"\[.])[^`"\[\].\n]+(?=[`"\]])')]


class ImportRoots(NamedTuple):
    """Where a source's Python imports from, besides the importing file's folder and `sys.path`."""

    root: str | None = None
    bundle_folder: str | None = None
    packages: tuple[str, ...] = ()
    """The Python projects that a bundle installs with `--editable`, relative to the bundle's folder."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    text: str
    language: str = "sql"
    is_jupyter: bool = False
    cell_lines: tuple[tuple[int, bool], ...] = ()
    """In a Jupyter notebook, the file's line on which each cell starts, and whether its lines follow one by one."""


@dataclass(frozen=True, slots=True)
class FileReads:
    """What a source's Python learnt from the files around it, kept so that analysis gets the same answers."""

    texts: dict[str, str] = field(default_factory=dict)
    """The files that it reads, by path, with secrets masked."""
    folders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The names in each folder that it looks into."""
    namesakes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The paths that have each name that was searched for."""

    def text(self, path: str) -> str | None:
        return self.texts.get(path)

    def children(self, folder: str) -> Sequence[str] | None:
        return self.folders.get(folder)

    def named(self, name: str) -> Sequence[str]:
        return self.namesakes.get(name, ())


@dataclass(frozen=True, slots=True)
class Statement:
    """One statement of SQL, or one cell or file of Python."""

    file: str
    line: int
    text: str
    """The code as written. Parameters are filled in only during analysis."""
    language: str = "sql"
    lines_match: bool = True
    """Whether each line of `text` is one line of the file."""
    code_line: int | None = None
    """In a Jupyter notebook, the line counted through the code cells, since the file's own lines are JSON."""

    @property
    def place(self) -> tuple[str, int]:
        """The file and line that tell this statement from the others of its source."""
        return self.file, self.code_line or self.line

    def locate(self, line: int) -> int:
        return self.line + line - 1 if self.lines_match else self.line

    def at(self, line: int, text: str) -> "Statement":
        """Returns a statement with the given text, which starts at `line` of this statement (counted from 1)."""
        return replace(self, line=self.locate(line), code_line=self.code_line and self.code_line + line - 1, text=text)


def without_secrets(settings: Mapping[str, str]) -> dict[str, str]:
    """Replaces each value that looks like a secret with a placeholder. The setting keeps its name."""
    return {
        name: placeholder(Reason.SECRET, name) if is_secret(name, value) else value for name, value in settings.items()
    }


def words_in(texts: Iterable[str]) -> set[str]:
    """Returns, in lower case, each word of some code, and each name that it quotes."""
    return {word for text in texts for form in _WORDS for word in form.findall(text.lower())}
