"""Splits loose files into several pipelines where they cannot be one, as when two of them declare the same dataset.

The files are cut apart along their folders until no part clashes with itself. Parts that refer to each other's
datasets are then joined again, and each group gets a key.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from hexdlt.model.keys import safe_key, short_hash
from hexdlt.model.placeholders import has_placeholder
from hexdlt.sources.dlt.file_outlines import Outline
from hexdlt.sources.modules import editor_root

LOOSE_KEY = "files"


class Group(NamedTuple):
    """The files of one pipeline. A file that several pipelines need is in the group of each."""

    key: str
    place: str
    """The folder or file that the group is named after."""
    paths: list[str]
    elsewhere: dict[str, tuple[str, ...]]
    """The temporary datasets of other groups that its files may mean, with the files that declare each."""


class _Part:
    """Some files, and the names that they declare and refer to."""

    def __init__(self, place: str, files: Iterable[Outline]) -> None:
        self.place = place
        self.files: dict[str, Outline] = {}
        self.declarers: defaultdict[str, set[str]] = defaultdict(set)
        self.names: set[str] = set()
        self.wanted: set[str] = set()
        self.add(files)

    def add(self, files: Iterable[Outline]) -> None:
        for file in files:
            self.files[file.path] = file
            self.wanted |= file.needs | file.mentions
            for dataset in file.datasets:
                if not has_placeholder(dataset.name):
                    self.declarers[dataset.full_name].add(file.path)
                    self.names.add(dataset.name)

    @property
    def is_one_pipeline(self) -> bool:
        return all(len(paths) == 1 for paths in self.declarers.values()) and not _hides_a_table(self.files.values())

    def clashes_with(self, other: "_Part") -> bool:
        shared = self.declarers.keys() & other.declarers.keys()
        if any(self.declarers[name] != other.declarers[name] for name in shared):
            return True
        return self._meets(other) and _hides_a_table((self.files | other.files).values())

    def is_apart_from(self, other: "_Part") -> bool:
        """Whether joining the two would change what no name means."""
        return not self._meets(other) and not self.clashes_with(other)

    def _meets(self, other: "_Part") -> bool:
        """Whether either refers to a name that only the other declares."""
        return bool((self.wanted & other.names) - self.names or (other.wanted & self.names) - other.names)


def grouped(
    outlines: Sequence[Outline], root: str, earlier: Mapping[str, Collection[str]], keeps_groups: bool = False
) -> list[Group]:
    """Returns the pipelines that loose files form.

    Args:
        outlines: One for each file.
        root: The folder that holds them all. Keys name a place below it.
        earlier: The paths that each key had when the files were last read. A group keeps its key if it can.
        keeps_groups: Whether a file that could belong with several stays with the one that it was with in `earlier`.
    """
    if _Part(root, outlines).is_one_pipeline:
        return [Group(LOOSE_KEY, root, [one.path for one in outlines], {})]
    # A module that declares nothing by itself is stored with each pipeline that imports it.
    imported = {path for one in outlines for path in one.modules - {one.path}}
    parts = list(_cut([one for one in outlines if one.datasets or one.path not in imported], 0))
    parts = sorted(_untangled(parts), key=lambda part: (part.place.count("/"), part.place))
    groups = _keyed(_joined(parts, list(earlier.values()) if keeps_groups else []), root, earlier)
    return [Group(key, one.place, sorted(one.files), _elsewhere(one, parts)) for key, one in sorted(groups.items())]


def _cut(files: Sequence[Outline], depth: int, place: str = "") -> Iterator[_Part]:
    """Yields the largest folders that can each be one pipeline. `files` all lie in `place`, which is `depth` deep."""
    if (whole := _Part(place, files)).is_one_pipeline:
        yield whole
        return
    direct = [file for file in files if file.path.count("/") == depth]
    if (here := _Part(place, direct)).is_one_pipeline:
        yield from [here] if direct else ()
    else:
        yield from _one_by_one(direct)
    below = defaultdict(list)
    for file in files:
        if file.path.count("/") > depth:
            below["/".join(file.path.split("/")[: depth + 1])].append(file)
    for folder, inner in below.items():
        yield from _cut(inner, depth + 1, folder)


def _untangled(parts: Sequence[_Part]) -> Iterator[_Part]:
    """Cuts a part into its files if they belong with parts that clash, like `gold/dev.sql` and `gold/prod.sql`."""
    makers = _makers(parts)
    for part in parts:
        chosen = {
            fitting[nearest]
            for file in part.files.values()
            for name in (file.needs | file.mentions) - part.names
            if (fitting := {path: one for path, one, _ in makers.get(name, ()) if not part.clashes_with(one)})
            and (nearest := _nearest(file.path, fitting))
        }
        is_torn = any(one.clashes_with(other) for one, other in combinations(chosen, 2))
        yield from _one_by_one(part.files.values()) if is_torn else [part]


def _one_by_one(files: Iterable[Outline]) -> Iterator[_Part]:
    return (_Part(posixpath.splitext(file.path)[0], [file]) for file in files)


def _makers(parts: Iterable[_Part]) -> dict[str, list[tuple[str, _Part, bool]]]:
    """Returns the file and part that declare each name, and whether the dataset is temporary."""
    makers = defaultdict(list)
    for part in parts:
        for file in part.files.values():
            for dataset in file.datasets:
                makers[dataset.name].append((file.path, part, dataset.temporary))
    return makers


def _hides_a_table(files: Collection[Outline]) -> bool:
    """Whether a temporary dataset under one `transformations/` would hide a table that is read under another."""
    roots = {file.path: root for file in files if (root := editor_root(file.path)) is not None}
    if len(set(roots.values())) < 2:
        return False
    files = [file for file in files if file.path in roots]
    declared = {(roots[file.path], one.name) for file in files for one in file.datasets}
    temporary = {one.name for file in files for one in file.datasets if one.temporary}
    read = ((roots[file.path], name) for file in files for name in (file.mentions - file.needs) & temporary)
    return not declared.issuperset(read)


def _joined(parts: Sequence[_Part], together: Sequence[Collection[str]]) -> list[_Part]:
    """Joins each part with those whose datasets it refers to. The certain references are followed first."""
    group_of = {part: _Part(part.place, part.files.values()) for part in parts}
    makers = _makers(parts)
    for is_certain in (True, False):
        for part in parts:
            files = list(part.files.values())
            for file in files:
                for name in sorted((file.needs if is_certain else file.needs | file.mentions) & makers.keys()):
                    group = group_of[part]
                    if name in group.names:
                        continue
                    fitting = {path: (one, own) for path, one, own in makers[name] if not group.clashes_with(one)}
                    mates = [path for path in fitting if any(path in one and file.path in one for one in together)]
                    if (nearest := _nearest(file.path, mates or fitting)) is None:
                        continue
                    maker, is_temporary = fitting[nearest]
                    if not group.clashes_with(other := group_of[maker]):
                        first, second = sorted((group, other), key=list(group_of.values()).index)
                        first.add(second.files.values())
                        group_of |= {one: first for one in parts if group_of[one] is second}
                    elif is_temporary or name in file.needs:
                        # Common files, such as those that both `dev/` and `prod/` run.
                        group.add(maker.files.values())
                        files += maker.files.values()
    return list(dict.fromkeys(group_of.values()))


def _nearest(path: str, others: Collection[str]) -> str | None:
    """Returns the file that `path` belongs with, if one stands out: by its folder, or by a word such as `dev`."""
    depths = {other: len(posixpath.commonpath([f"./{path}", f"./{other}"])) for other in others}
    shared = {other: _words(other) & _words(path) for other in others if depths[other] == max(depths.values())}
    best = (one for one in shared if all(shared[one] > shared[other] for other in shared if other != one))
    return next(best, None)


def _words(path: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", posixpath.splitext(path)[0].lower()))


def _keyed(groups: Sequence[_Part], root: str, earlier: Mapping[str, Collection[str]]) -> dict[str, _Part]:
    keyed: dict[str, _Part] = {}
    waiting = list(groups)

    def offer(group: _Part, key: str) -> None:
        if group in waiting and (key not in keyed or keyed[key].is_apart_from(group)):
            keyed.setdefault(key, group).add(list(group.files.values()))
            waiting.remove(group)

    def likeness(group: _Part, key: str) -> float:
        return len(group.files.keys() & earlier[key]) / len(group.files.keys() | earlier[key])

    rivals = [one for one in groups if any(one.clashes_with(other) for other in groups)]
    kept = [(likeness(group, key), group, key) for group in groups for key in sorted(earlier)]
    for share, group, key in sorted(kept, key=lambda one: -one[0]):
        if share:
            offer(group, key)
    # A key that had other files would hand their descriptions in OpenMetadata to these.
    for group in rivals[:1] if LOOSE_KEY not in keyed and LOOSE_KEY not in earlier else ():
        offer(group, LOOSE_KEY)
    for group in groups:
        if group not in rivals:
            offer(group, LOOSE_KEY)
    for group in waiting:
        key = safe_key("-".join([LOOSE_KEY, *filter(None, re.split(r"\W+", _below(root, group.place)))]))
        keyed[f"{key}-{short_hash(min(group.files))}" if key in keyed or key == LOOSE_KEY else key] = group
    return keyed


def _below(root: str, place: str) -> str:
    return posixpath.relpath(place or ".", root)


def _elsewhere(group: _Part, parts: Sequence[_Part]) -> dict[str, tuple[str, ...]]:
    found: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for part in parts:
        if not part.files.keys() <= group.files.keys() and not group.clashes_with(part):
            for file in part.files.values():
                for name in sorted({one.name for one in file.datasets if one.temporary} - group.names):
                    found[name] += (file.path,)
    return dict(found)
