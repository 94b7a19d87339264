"""Keeps a copy of a file apart from its original. Traced together, each would hide the edits to the other."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.api.comparing.templates import templates
from hexdlt.model.graph import Kind, Node
from hexdlt.queries.results import Unchecked
from hexdlt.sources.kind import Source
from hexdlt.sources.registry import kind_of

_MARKS_OF_A_COPY = frozenset(
    "archive archived backup bak clone copy deprecated draft drafts experiment experimental experiments legacy old "
    "playground sandbox scratch temp tmp wip".split()
)
_MARKS_OF_PRODUCTION = frozenset(("prd", "prod", "production"))


class _Declaration(NamedTuple):
    node: Node
    source: Source

    @property
    def file(self) -> str:
        return self.node.file or ""

    @property
    def name(self) -> str:
        return self.node.name.lower()

    @property
    def is_exclusive(self) -> bool:
        """Whether no other source can make the same table. A name with no schema may mean another in each."""
        return kind_of(self.source.source_id).owns_tables and self.node.kind is Kind.TABLE and bool(self.node.table)


def without_copies(old: ComparedCode, new: ComparedCode) -> tuple[ComparedCode, ComparedCode, list[Unchecked]]:
    """Returns the versions without their copies and templates, and a warning for each that is new or edited."""
    old_copies = {*_copied_exports(old, ()), *_copied_code(old, None), *templates(old)}
    kept = old.without(old_copies) if old_copies else old
    copies = _copied_exports(new, kept.reading.locations.values()) | _copied_code(new, kept)
    left_out = {file: f"a copy of {original}" for file, original in copies.items()}
    # A file that ran before has stopped running, whatever it has become.
    left_out |= dict.fromkeys(templates(new) - kept.texts.keys(), "a template")
    warnings = [
        Unchecked(file, None, file, None, f"It is taken for {what}, and is not compared.")
        for file, what in sorted(left_out.items())
        if _content(old, file) != _content(new, file)
    ]
    return kept, new.without(left_out, kept) if left_out or old_copies else new, warnings


def keep_apart(old: ComparedCode, new: ComparedCode) -> list[Unchecked]:
    """Gives each table that several pipelines declare to one of them. Returns a warning for each edit to the others."""
    edited = {file for file in old.texts.keys() | new.texts.keys() if old.texts.get(file) != new.texts.get(file)}
    before, after = _rivals(old), _rivals(new)
    owners = {one.name: one.file for one in _declarations(old)} if after else {}
    warnings: dict[str, Unchecked] = {}
    for code, rivals in ((old, before), (new, after)):
        withheld: dict[str, set[str]] = {}
        for name, declarations in rivals.items():
            earlier = owners.get(name) if code is new else None
            owner, *others = sorted(declarations, key=lambda one: _rank(one, earlier, edited))
            owners[name] = owner.file
            for one in others:
                withheld.setdefault(one.source.source_id, set()).add(name)
                is_new = name not in before and one.file != earlier
                if one.file != owner.file and (one.file in edited or is_new) and one.file in new.texts:
                    warnings.setdefault(one.file, _also_declared(one, owner))
        code.sources = [
            one.withholding(withheld[one.source_id]) if one.source_id in withheld else one for one in code.sources
        ]
    return list(warnings.values())


def apart_from_compared(
    readers: Sequence[Source], code: ComparedCode, old: ComparedCode, new: ComparedCode
) -> list[Source]:
    """Returns the readers in `code` without their copies of compared files, which would keep a dropped column alive."""
    if all(kind_of(source.source_id).has_apps for source in readers):
        return list(readers)
    before = {one.name: one for one in _declarations(old) if one.node.kind is Kind.TABLE}
    # A table that only the old version makes may have moved to the reader.
    lasting = {one.name for one in _declarations(new) if one.is_exclusive} & before.keys()
    kept = [source for source in readers if kind_of(source.source_id).has_apps]
    for footprint in code.footprints([source for source in readers if not kind_of(source.source_id).has_apps]):
        source = footprint.source
        copies: set[str | None] = set()
        needed: set[str | None] = set()
        for name, node in footprint.tables.items():
            is_copy = name in before and _is_named_like_a_copy(node.file or "", before[name].file)
            (copies if is_copy and source.declared_in is None else needed).add(node.file)
        if copies - needed:
            source = source.remainder([one for one in source.own_statements() if one.file not in copies - needed])
        if source.own_statements() or not copies:
            kept.append(source.withholding(lasting & footprint.tables.keys()))
    return kept


def _also_declared(one: _Declaration, owner: _Declaration) -> Unchecked:
    reason = f"It declares {one.node.name}, as {owner.file} does. Readers are checked against that file only."
    return Unchecked(one.file, one.source.display_title, one.file, one.node.line, reason)


def _rank(one: _Declaration, earlier: str | None, edited: Collection[str]) -> tuple[bool, ...]:
    """Puts first the likeliest to be run. If nothing tells, an edit is a break only once it is made to them all."""
    words = _words(one.file)
    return (
        one.source.declared_in is None,
        not words.isdisjoint(_MARKS_OF_A_COPY),
        one.file != earlier,
        words.isdisjoint(_MARKS_OF_PRODUCTION),
        one.file in edited,
        any(statement.file in edited for statement in one.source.all_statements()),
    )


def _declarations(code: ComparedCode, sources: Sequence[Source] | None = None) -> Iterator[_Declaration]:
    for footprint in code.footprints(code.makers if sources is None else sources):
        nodes = (node for node in footprint.fragment.nodes if node.kind in (Kind.TABLE, Kind.TEMPORARY))
        yield from (_Declaration(node, footprint.source) for node in nodes if node.file)


def _by_name(code: ComparedCode) -> dict[str, list[_Declaration]]:
    found: dict[str, list[_Declaration]] = {}
    # Tracing takes time, so it is spared where no two sources can be rivals.
    files = {one.file for source in code.makers if source.declared_in is None for one in source.own_statements()}
    is_marked = any(not _words(file).isdisjoint(_MARKS_OF_A_COPY) for file in files)
    sources = [source for source in code.makers if is_marked or kind_of(source.source_id).owns_tables]
    for one in _declarations(code, sources) if len(sources) > 1 else ():
        found.setdefault(one.name, []).append(one)
    return found


def _rivals(code: ComparedCode) -> dict[str, list[_Declaration]]:
    exclusive = {name: [one for one in all_ if one.is_exclusive] for name, all_ in _by_name(code).items()}
    return {name: found for name, found in exclusive.items() if len(found) > 1}


def _copied_code(code: ComparedCode, old: ComparedCode | None) -> dict[str, str]:
    """Returns the original of each loose file that repeats another's datasets, and is new or is named like a copy."""
    by_name = _by_name(code)
    loose: dict[str, list[_Declaration]] = {}
    for one in (one for all_ in by_name.values() for one in all_ if one.source.declared_in is None):
        loose.setdefault(one.file, []).append(one)
    if all(len({one.file for one in all_}) == 1 for all_ in by_name.values()):
        return {}
    earlier = {(one.name, one.file) for one in _declarations(old)} if old else set()

    def is_copy(one: _Declaration, other: _Declaration) -> bool:
        if _is_named_like_a_copy(one.file, other.file):
            return one.node.kind is other.node.kind
        is_new = old is not None and one.file not in old.texts and (other.name, other.file) in earlier
        return is_new and one.is_exclusive and other.is_exclusive and not _is_named_like_a_copy(other.file, one.file)

    copies = {}
    for file, declared in loose.items():
        # Unrelated files often have a temporary view of the same name.
        telling = [one for one in declared if one.node.kind is Kind.TABLE] or declared
        originals = {one.name: other.file for one in telling for other in by_name[one.name] if is_copy(one, other)}
        own = {one.name for one in telling} - originals.keys()
        # A table of its own would look removed if the file were left out of only one version.
        if originals and not (own if old is None else any((name, file) in earlier for name in own)):
            copies[file] = min(originals.values())
    return copies


def _copied_exports(code: ComparedCode, earlier: Collection[str]) -> dict[str, str]:
    """Returns the original of each export that has the id of another: the one that was there before, if any."""
    same: dict[str, list[str]] = {}
    for file, first in code.reading.repeats.items():
        same.setdefault(first, [first]).append(file)
    copies: dict[str, str] = {}
    for files in same.values():
        original = min(files, key=lambda file: (not _words(file).isdisjoint(_MARKS_OF_A_COPY), file not in earlier))
        copies |= {file: original for file in files if file != original}
    return copies


def _is_named_like_a_copy(file: str, original: str) -> bool:
    return (_words(file) & _MARKS_OF_A_COPY) > (_words(original) & _MARKS_OF_A_COPY)


def _words(path: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", path)}


def _content(code: ComparedCode, file: str) -> bytes | None:
    path = code.folders.path(file)
    return path.read_bytes() if path.is_file() else None
