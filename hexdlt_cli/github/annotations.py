"""Marks the lines of a pull request that cause harm, and the lines that break."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hexdlt.exporters.review.causes import cause_items
from hexdlt.exporters.review.document import Harm
from hexdlt.exporters.review.grouping import causes_of
from hexdlt.model.display import plural
from hexdlt.queries.results import Comparison
from hexdlt_cli.github.workflow_commands import Level, annotate
from hexdlt_cli.review_text import plain_text

_MAX_OF_A_LEVEL = 10
"""GitHub drops a step's further errors and warnings without a word."""
_TITLES = {
    Harm.BREAKS: "This breaks what reads it",
    Harm.EXPOSES: "This unmasks personal data",
    Harm.ALTERS: "This changes numbers",
}


class _Annotation(NamedTuple):
    level: Level
    message: str
    title: str
    file: str | None
    line: int | None


class Places:
    """Turns the files of a comparison into paths from the top of the repository.

    Args:
        repository: The top of the work tree.
        compared: The folder that the files of the two versions are relative to.
        readers: The folder that the readers' files are relative to.
    """

    def __init__(self, repository: Path, compared: Path, readers: Path) -> None:
        self._repository, self._compared, self._readers = repository, compared, readers

    def of_change(self, file: str | None) -> str | None:
        return self._only(file, [self._compared])

    def of_node(self, file: str | None) -> str | None:
        return self._only(file, [self._compared, self._readers])

    def _only(self, file: str | None, folders: Sequence[Path]) -> str | None:
        """Returns None unless exactly one file is meant. A project in the store may have none."""
        paths = {(folder / file).resolve() for folder in folders if file}
        found = [one for one in paths if one.is_relative_to(self._repository) and one.is_file()]
        return found[0].relative_to(self._repository).as_posix() if len(found) == 1 else None


def annotate_lines(comparison: Comparison, places: Places) -> None:
    counts = Counter[Level]()
    for one in dict.fromkeys(_annotations(comparison, places)):
        counts[one.level] += 1
        if counts[one.level] <= _MAX_OF_A_LEVEL:
            annotate(*one)
    if left_out := sum(max(count - _MAX_OF_A_LEVEL, 0) for count in counts.values()):
        annotate("notice", f"GitHub has no room to mark {plural(left_out, 'more place')}. See the job's summary.")


def _annotations(comparison: Comparison, places: Places) -> Iterator[_Annotation]:
    """Yields the worst first, and each cause once before any other line with the same edit."""
    causes = [one for one in causes_of(comparison) if one.changes and one.harm is not Harm.NONE]
    repeats: list[_Annotation] = []
    for cause, item in zip(causes, cause_items(causes), strict=True):
        level: Level = "error" if cause.harm is Harm.BREAKS else "warning"
        text, title = plain_text(item), _TITLES[cause.harm]
        first, *others = (
            _Annotation(level, text, title, places.of_change(one.file), one.line) for one in cause.changes
        )
        yield first
        repeats += (one for one in others if one.file)
    for broken in comparison.breaks:
        if broken.direct and (file := places.of_node(broken.file)):
            yield _Annotation("error", broken.reason, f"{broken.title} breaks", file, broken.line)
    for doubt in comparison.unchecked:
        if file := places.of_node(doubt.file):
            yield _Annotation("warning", doubt.reason, f"{doubt.title} could not be checked", file, doubt.line)
    yield from repeats
