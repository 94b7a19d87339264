"""Works on an edge's `columnsLineage`, a list of entries such as `{"fromColumns": [a, b], "toColumn": c}`.

That entry holds two mappings, the pairs `(a, c)` and `(b, c)`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping

from hexdlt.exporters.openmetadata.marks import mapping_author, mapping_formula, mapping_function
from hexdlt.exporters.openmetadata.wanted import Json, Pair


def pairs_in(entries: Iterable[Json] | None) -> set[Pair]:
    return {(source, entry.get("toColumn", "")) for entry in entries or () for source in entry.get("fromColumns") or ()}


def folded(pair: Pair) -> Pair:
    """Lower-cases a mapping for comparison. The server ignores case, and rewrites the mappings of a recased column."""
    return pair[0].lower(), pair[1].lower()


def selected(entries: Iterable[Json] | None, is_kept: Callable[[Json, Pair], bool]) -> list[Json]:
    """Returns the entries with only the mappings that `is_kept` accepts. An entry that is left empty is dropped."""
    remaining = (
        entry | {"fromColumns": [name for name in entry["fromColumns"] if is_kept(entry, (name, entry["toColumn"]))]}
        for entry in entries or ()
        if entry.get("toColumn") and entry.get("fromColumns")
    )
    return [entry for entry in remaining if entry["fromColumns"]]


def without(entries: Iterable[Json], pairs: Collection[Pair]) -> list[Json]:
    return selected(entries, lambda _, pair: pair not in pairs)


def united(entries: list[Json], more: Iterable[Json]) -> list[Json]:
    result = list(entries)
    for entry in more:
        result += without([entry], pairs_in(result))
    return result


def respelled(entries: Iterable[Json], source: Callable[[str], str], target: Callable[[str], str]) -> list[Json]:
    return [
        entry | {"fromColumns": list(map(source, entry["fromColumns"])), "toColumn": target(entry["toColumn"])}
        for entry in entries
    ]


def after_renames(entries: list[Json], renames: Mapping[str, str]) -> list[Json]:
    """Adds a copy, under the new name, of each mapping of a renamed column. `renames` has lower-case full names."""

    def renamed(name: str) -> str:
        return renames.get(name.lower(), name)

    return united(entries, respelled(entries, renamed, renamed))


def marked_entries(store: str, pairs: Iterable[Pair], formulas: Mapping[str, str]) -> list[Json]:
    sources: dict[str, list[str]] = {}
    for source, target in sorted(pairs):
        sources.setdefault(target, []).append(source)
    return [
        {"fromColumns": names, "toColumn": fed, "function": mapping_function(store, names, formulas.get(fed.lower()))}
        for fed, names in sorted(sources.items())
    ]


def formulas_in(entries: Iterable[Json]) -> dict[str, str]:
    """Returns the formulas that hexdlt wrote, by the lower-case full name of the column that each computes."""
    return {entry["toColumn"].lower(): text for entry in entries if (text := mapping_formula(entry))}


def marked_pairs(entries: Iterable[Json] | None, store: str | None = None) -> set[Pair]:
    """Returns the mappings that carry the mark of this store, or of any store if `store` is None."""

    def is_marked(entry: Json, pair: Pair) -> bool:
        author = mapping_author(entry, pair[0])
        return author is not None and store in (None, author)

    return pairs_in(selected(entries, is_marked))


def split(
    entries: list[Json], store: str, recorded: Iterable[Pair], wanted: Iterable[Pair]
) -> tuple[set[Pair], list[Json]]:
    """Splits an edge's entries into our mappings and everyone else's entries.

    Args:
        entries: The edge's `columnsLineage`.
        store: This store's id.
        recorded: The mappings that the ledger says are ours. They may have no mark.
        wanted: The mappings that we want now. If another store has marked one of these, we adopt it.
    """
    adoptable = set(map(folded, (*recorded, *wanted)))
    # hexdlt 0.2.0 marked no mappings, and a connector that merges its mappings into ours drops the marks.
    unmarked = set(map(folded, recorded)) - set(map(folded, marked_pairs(entries)))

    def is_ours(entry: Json, pair: Pair) -> bool:
        if author := mapping_author(entry, pair[0]):
            return author == store or folded(pair) in adoptable
        return not entry.get("function") and folded(pair) in unmarked

    theirs = selected(entries, lambda entry, pair: not is_ours(entry, pair))
    for entry in theirs:
        if mapping_author(entry) and not marked_pairs([entry]):
            del entry["function"]
    return pairs_in(selected(entries, is_ours)), theirs
