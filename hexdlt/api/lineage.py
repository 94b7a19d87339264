"""`Lineage` and `diff`, which answer in Python the same questions as the command line."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from warnings import warn

from hexdlt.api.loading import Loader, StoreLoader, TracedPaths
from hexdlt.model.errors import HexdltError
from hexdlt.queries.coverage import coverage
from hexdlt.queries.estate.results import Search, Sensitive, Unused
from hexdlt.queries.explain import computation
from hexdlt.queries.impact import impact
from hexdlt.queries.lining_up import line_up
from hexdlt.queries.origin import origin
from hexdlt.queries.results import CheckResult, Comparison, Explanation, Findings, Impact, Origin, PassedOver
from hexdlt.queries.subjects import result_variables
from hexdlt.settings import Settings, find_settings

Answer = TypeVar("Answer")
StrPath = str | os.PathLike[str]
Config = Settings | StrPath | None


class Lineage:
    """The column lineage of some pipelines and projects. Get one from `from_paths` or `from_store`.

        lineage = Lineage.from_paths("pipelines", "hex")
        for app in lineage.impact("rides.fare").apps:
            print(app.title, app.shown)

    Every method raises `HexdltError`, with a message for people, if it cannot do what is asked.
    """

    def __init__(self, *, loader: Loader, settings: Settings) -> None:
        self._loader = loader
        self._settings = settings

    @classmethod
    def from_paths(cls, *paths: StrPath, config: Config = None) -> "Lineage":
        """Traces files now. It needs no credentials and no store.

        Args:
            *paths: Source files, or folders that are searched for every kind of source.
            config: The settings, or their file. The default is `hexdlt.yaml` in the current folder, if there is one.
        """
        if not paths:
            raise HexdltError("Name at least one file or folder, or use Lineage.from_store.")
        found, settings = list(map(_existing, paths)), _settings(config)
        return cls(loader=TracedPaths(found, settings), settings=settings)

    @classmethod
    def from_store(cls, config: Config = None) -> "Lineage":
        """Answers from what `hexdlt sync` has stored. Each question reads the store as it is at that moment.

        A store that is empty or out of date gives a `UserWarning`.

        Args:
            config: The settings, or their file. The default is `hexdlt.yaml` in the current folder, if there is one.
        """
        settings = _settings(config)
        lineage = cls(loader=StoreLoader(settings), settings=settings)
        for warning in lineage.warnings:
            warn(warning, stacklevel=2)
        return lineage

    @property
    def warnings(self) -> list[str]:
        """Why the answers may be out of date, such as a store that an earlier version of hexdlt wrote."""
        return self._loader.warnings()

    def impact(self, name: str) -> Impact:
        """Returns everything downstream of a table, a cell or a column, as far as the apps.

        Args:
            name: A name such as `rides`, `silver.rides.fare` or a cell's label. A short name must be unique.
        """
        return impact(*self._loader.around(name, upstream=False))

    def origin(self, name: str) -> Origin:
        """Returns everything upstream of a table, a cell or a column.

        Args:
            name: A name, as for `impact`.
        """
        return origin(*self._loader.around(name, upstream=True))

    def explain(self, name: str, against: str | None = None) -> Explanation:
        """Returns how a column, or each column of a table or cell, is computed from its source columns.

        Args:
            name: A name, as for `impact`.
            against: Another name, whose computation is lined up with the first.
        """
        ours = computation(*self._loader.around(name, upstream=True))
        theirs = None if against is None else computation(*self._loader.around(against, upstream=True))
        return Explanation(**vars(ours), against=theirs, pairings=line_up(ours, theirs) if theirs else [])

    def findings(self) -> Findings:
        """Returns what could not be traced, costliest first, and the coverage of each source."""
        return replace(coverage(self._loader.index()), passed_over=self.passed_over())

    def search(self, text: str) -> Search:
        """Returns the tables, cells, columns, formulas and conditions that match, the closest first.

        Args:
            text: Words that must all occur, whatever their case. A word may have the globs `*` and `?`.
        """
        from hexdlt.queries.estate.search import search

        return search(text, self._loader.index(), result_variables(self._loader.sources()))

    def sensitive(self) -> Sensitive:
        """Returns the apps and cells that personal data reaches, with the form in which it arrives and its path."""
        from hexdlt.queries.estate.sensitive import sensitive
        from hexdlt.queries.estate.tags import tagged

        patterns, tags = self._settings.sensitive.columns, self._loader.tags()
        if not patterns and not tags.found:
            example = 'sensitive: {columns: {email: ["*email*"]}}'
            advice = f"Tag them in a catalog, or name them. Add to hexdlt.yaml: {example}"
            raise HexdltError("\n".join([f"Nothing says which columns hold personal data. {advice}", *tags.warnings]))
        index = self._loader.index()
        return replace(sensitive(index, patterns, tagged(index, tags.found)), warnings=tags.warnings)

    def unused(self, name: str | None = None) -> Unused:
        """Returns the tables and columns that nothing needs, or only drafts and unviewed apps.

        Args:
            name: A table, a column, a schema or a pipeline, which may have globs. The default is all that sources make.
        """
        from hexdlt.queries.estate.unused import unused

        return unused(self._loader.index(), name, self._loader.sources)

    def check(self, baseline: StrPath | None = None, update_baseline: bool = False) -> CheckResult:
        """Returns the datasets and cells that certainly cannot run, with the apps that each takes down.

        Args:
            baseline: The file that lists the faults to accept. The default is `check.baseline` in the settings.
            update_baseline: Write that file, with every fault that is found and without the entries that are mended.
        """
        from hexdlt.clients.baseline_file import read_baseline, write_baseline
        from hexdlt.queries.check.baselines import updated
        from hexdlt.queries.check.checking import check

        own = self._settings.check
        file = Path(baseline) if baseline is not None else own.baseline and self._settings.path(own.baseline)
        if update_baseline and file is None:
            raise HexdltError("Name the baseline to write, with --baseline or with check.baseline in the settings.")
        known = read_baseline(file) if file and (file.exists() or not update_baseline) else []
        unread = self._loader.unread()
        result = check([self._loader.index()], own.complete_schemas, known, unread)
        if file and update_baseline:
            write_baseline(file, updated(known, result.faults, set(result.mended)))
            result = replace(result, faults=[], apps=[], accepted=[*result.faults, *result.accepted])
        return replace(result, passed_over=self.passed_over())

    def passed_over(self) -> list[PassedOver]:
        """Returns the files that might have held lineage and were not read, each with the reason."""
        return PassedOver.each(self._loader.passed_over())

    def to_json(self) -> str:
        """Returns the whole graph as a JSON document."""
        from hexdlt.exporters.graph_document import graph_json

        return graph_json(self._loader.index().graph)

    def to_html(self) -> str:
        """Returns the report, a single HTML page that works offline."""
        from hexdlt.exporters.page import Answers, report_page

        loader = self._loader.pinned()
        asked = Lineage(loader=loader, settings=self._settings)
        answers = Answers(_or_why_not(asked.check), _or_why_not(asked.sensitive), asked.unused(), asked.findings())
        return report_page(loader.index(), loader.sources(), answers)

    def to_openlineage(self, spec: bool = False) -> Iterator[str]:
        """Yields an OpenLineage event, as JSON, for each dataset and cell.

        Args:
            spec: Give job events, with datasets named as other producers name them. A service whose namespace is not
                known keeps its own name, with a `UserWarning`.
        """
        from hexdlt.exporters.openlineage import openlineage_events
        from hexdlt.exporters.openlineage_names import SpecNames

        index, names = self._loader.index(), SpecNames(_namespaces(self._settings)) if spec else None
        if names and (unknown := ", ".join(names.unknown(index.graph.nodes.values()))):
            advice = "Its datasets will not join up with other producers'. Set it under openlineage.namespaces."
            warn(f"The OpenLineage namespace of {unknown} is not known. {advice}", stacklevel=2)
        return openlineage_events(index, datetime.now(UTC), names)


def diff(old: StrPath, new: StrPath, *paths: StrPath, config: Config = None, folder: StrPath = ".") -> Comparison:
    """Reports what changed between two versions of some pipelines or projects, and what that breaks.

    Args:
        old: A folder, or a Git revision of `folder`. A path object always means a folder.
        new: A folder or a revision, like `old`. The string `.` stands for `folder` as it is now.
        *paths: Projects and pipelines to check for breaks. Without any, those in the store are checked.
        config: The settings, or their file. The default is `hexdlt.yaml` in the current folder, if there is one.
        folder: The folder that `old` and `new` are Git revisions of. Where one of them lacks it, that version is empty.
    """
    from hexdlt.api.diffing import compare_versions

    if not os.fspath(folder):
        raise HexdltError("The folder's name is empty. Is a variable unset?")
    old, new = (one if isinstance(one, str) else str(_existing(one).absolute()) for one in (old, new))
    return compare_versions(old, new, Path(folder), list(map(_existing, paths)), _settings(config))


def _or_why_not(question: Callable[[], Answer]) -> Answer | str:
    try:
        return question()
    except HexdltError as error:
        return str(error)


def _settings(config: Config) -> Settings:
    if isinstance(config, Settings):
        return config
    return find_settings(None if config is None else Path(config), required=False)


def _namespaces(settings: Settings) -> dict[str, str]:
    """Returns the OpenLineage namespaces that the settings give, with those that follow from their other keys."""
    connections, databricks = settings.hex.connections.values(), settings.databricks
    known = {one.service: "bigquery" for one in connections if one.service and (one.type or "").lower() == "bigquery"}
    if databricks.service and databricks.host:
        known[databricks.service] = f"unitycatalog://{urlsplit(databricks.host).netloc}"
    return known | settings.openlineage.namespaces


def _existing(path: StrPath) -> Path:
    # Not `Path.exists`, to which an empty string is the current folder.
    if not os.path.exists(path):  # noqa: PTH110
        raise HexdltError(f"The path {os.fspath(path)!r} does not exist.")
    return Path(path)
