"""Says where the reading behind an answer ends. These sentences go on every page of it."""

from collections.abc import Iterable, Iterator

from hexdlt.model.display import plural
from hexdlt.queries.graph_index import blind_spot_warning
from hexdlt.queries.results import Computation, Explanation, Impact, Origin, Result

_MAX_NAMED = 5
_COUNTED = {
    "unchecked": "Places that could not be checked",
    "uncertain": "Tables or columns with a reader that is not fully known",
    "new_findings": "Places that can no longer be traced",
    "passed_over": "Files that were not read",
}
_NAMED = {
    "unexplained": "Nothing that was read makes these tables, so they may be built from anything",
    "lookalikes": "The readers of these unresolved tables are left out, though they may be affected",
    "unmatched": "These patterns match no known column",
}


def caveats_of(result: Result | Computation, others: Iterable[str] = ()) -> Iterator[str]:
    """Results name their doubts alike, so most are found by the field's name.

    Args:
        result: The answer.
        others: Caveats that the answer does not hold. They precede its notes, which can also be read on its pages.
    """
    fields = vars(result)
    if count := fields.get("blind_spots"):
        yield f"Source that could not be followed may hide more ({plural(count, 'place')}). Call findings to see it."
    for key, sentence in _COUNTED.items():
        if items := fields.get(key):
            yield f"{sentence}: {len(items):,}. They are listed under {key}."
    for key, sentence in _NAMED.items():
        if names := fields.get(key):
            more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
            yield f"{sentence}: {', '.join(names[:_MAX_NAMED])}{more}."
    if isinstance(result, Impact | Origin | Computation):
        yield from _of_subject(result)
    if isinstance(result, Explanation) and result.against:
        yield from (f"Of {result.against.subject.title}: {caveat}" for caveat in caveats_of(result.against))
    yield from others
    yield from (note for note in fields.get("notes", ()) if note != blind_spot_warning(fields.get("blind_spots", 0)))


def _of_subject(result: Impact | Origin | Computation) -> Iterator[str]:
    subject = result.subject
    if not subject.listed:
        hint = f" Did you mean {' or '.join(subject.similar)}?" if subject.similar else ""
        yield f"The column {subject.column} is not listed. Not all columns here are known, so it may exist.{hint}"
    if isinstance(result, Impact):
        if count := sum(one.uncertain for one in result.downstream):
            yield f"{plural(count, 'node')} may depend on it in ways that are not traced. Each is marked uncertain."
        return
    nodes = result.upstream if isinstance(result, Origin) else [*result.sources, *result.hops]
    if count := len({one.id for one in (result.subject, *nodes) if one.findings}):
        yield f"{plural(count, 'node')} on the way could not be traced in full. Each has its findings."
