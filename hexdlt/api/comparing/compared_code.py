"""The code in some folders, as a comparison reads it."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from hexdlt.api.comparing.footprints import Footprint, footprints
from hexdlt.clients.bundle_targets import Deployment, deployments
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.paths import read_folders
from hexdlt.settings import Settings
from hexdlt.sources.kind import Source
from hexdlt.sources.registry import kind_of


class ComparedCode:
    """One version of the compared folder, or the folders of the readers.

    Args:
        roots: The files and folders to read.
        base: The folder from which files are named.
        settings: Those of the folder that a version stands for.
        earlier: The old version, whose keys the new one keeps, and whose footprints it shares.
        left_out: The files that are not to be read.
    """

    def __init__(
        self,
        roots: Sequence[Path],
        base: Path,
        settings: Settings,
        earlier: "ComparedCode | None" = None,
        left_out: Collection[Path] = (),
    ) -> None:
        self.folders, self.settings = Folders(roots, base, left_out), settings
        self._left_out = left_out
        self.reading = read_folders(self.folders, settings, earlier.sources if earlier else ())
        self.sources: list[Source] = self.reading.sources
        """What is traced. At first each bundle is there with its usual target."""
        self._footprints: dict[str, list[Footprint]] = earlier._footprints if earlier else {}

    def without(self, files: Collection[str], earlier: "ComparedCode | None" = None) -> "ComparedCode":
        """Reads the same folders again, as if they lacked these files too."""
        left_out = [*self._left_out, *map(self.folders.path, files)]
        return ComparedCode(self.folders.roots, self.folders.path(""), self.settings, earlier or self, left_out)

    @property
    def source_ids(self) -> set[str]:
        return {source.source_id for source in self.sources}

    @property
    def makers(self) -> list[Source]:
        """The sources other than projects."""
        return [source for source in self.sources if not kind_of(source.source_id).has_apps]

    @cached_property
    def deployments(self) -> list[Deployment]:
        """What each target deploys, for the bundles that have several."""
        return deployments(self.folders, self.settings, self.reading)

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """The statements of each file."""
        texts: dict[str, list[str]] = {}
        for source in self.reading.sources:
            own: dict[str, list[str]] = {}
            for statement in source.all_statements():
                own.setdefault(statement.file, []).append(statement.text)
            texts |= own
        return texts

    def footprints(self, sources: Sequence[Source]) -> list[Footprint]:
        """Returns the footprint of each source, which is traced only when it is first asked for."""

        def known(source: Source) -> Footprint | None:
            return next((one for one in self._footprints.get(source.source_id, ()) if one.source == source), None)

        if new := [source for source in sources if known(source) is None]:
            for one in footprints(new, self.settings):
                self._footprints.setdefault(one.source.source_id, []).append(one)
        return list(filter(None, map(known, sources)))

    def all_makers(self) -> list[Footprint]:
        """Returns the footprints of the `makers`, and of those of every other target."""
        found = [*self.footprints(self.makers)]
        return found + [footprint for one in self.deployments for footprint in self.footprints(one.sources)]

    def has_file(self, path: str) -> bool:
        """Whether `path` ends with one of the sources' files. The extension is optional, as in a workspace."""
        files = {f"/{one.file}" for source in self.sources for one in source.own_statements()}
        return f"/{path}".endswith((*files, *(file.rpartition(".")[0] or file for file in files)))
