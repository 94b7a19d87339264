"""Merges our part of an edge with everyone else's. There is one edge for each pair, and a PUT replaces it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hexdlt.openmetadata.ledger import Claim
from hexdlt.openmetadata.wanted import Edge, Json, Pair, Publication
from hexdlt.text.keys import content_hash

_CARRIED = ("description", "source", "sqlQuery", "tempLineageTables")


class EdgePlan(NamedTuple):
    during: Claim
    """To record before writing: it covers both the old state and the new."""
    after: Claim | None
    details: Json | None = None
    deletes: bool = False


def pairs_in(entries: Sequence[Json] | None) -> set[Pair]:
    return {(source, entry.get("toColumn", "")) for entry in entries or () for source in entry.get("fromColumns") or ()}


def still_wanted(key: str, before: Claim | None, publication: Publication) -> Edge | None:
    """The wanted edge, with what its partly known makers published before."""
    edge = publication.edges.get(key)
    kept = (
        {maker: pairs for maker, pairs in before.edge.makers.items() if publication.is_partial(maker)} if before else {}
    )
    if before is None or not kept:
        return edge
    makers = dict(edge.makers) if edge else {}
    makers |= {maker: sorted({*pairs, *makers.get(maker, ())}) for maker, pairs in kept.items()}
    return replace(edge or before.edge, makers=makers)


def plan_edge(
    edge: Edge,
    before: Claim | None,
    rivals: tuple[Sequence[Claim], Sequence[Claim]],
    stored: Json | None,
    pipeline_id: str | None,
    columns: Mapping[str, str] | None,
) -> EdgePlan:
    """`edge` has no makers if it is no longer wanted.

    `rivals` are other pipelines' claims on the pair: those whose keys sort before ours, and those after.
    `columns` are the target's, where it is ours and so may lose some: their full names, by those that they
    have or had, in lower case.
    """
    before = before or Claim(edge)
    others = [*rivals[0], *rivals[1]]
    entries: list[Json] = (stored or {}).get("columnsLineage") or []
    present, wanted = pairs_in(entries), edge.pairs
    claimed = {pair for claim in (before, *others) for pair in claim.owned}
    after = Claim(
        edge,
        owned=sorted(pair for pair in wanted if pair not in present or pair in claimed),
        created=stored is None or any(claim.created for claim in (before, *others)),
        pipeline_id=pipeline_id,
    )
    stale = set(before.owned) - wanted - {pair for claim in others for pair in claim.edge.pairs}
    if columns is None:
        merged, after.archive = _with(_without(entries, stale), wanted), before.archive
    else:
        merged = _with(_without([*entries, *_without(before.archive, present)], stale), wanted)
        names = set(columns.values())
        orphans = [entry for entry in merged if "." in entry["toColumn"] and entry["toColumn"] not in names]
        after.archive = _without(orphans, claimed | wanted)
        merged = [entry for entry in merged if entry not in orphans]
        # Those that were archived earlier have had their move, and a person may have undone it since.
        moved = [
            entry | {"toColumn": columns[entry["toColumn"].lower()]}
            for entry in _without(after.archive, pairs_in(after.archive) - present)
            if entry["toColumn"].lower() in columns
        ]
        merged += _without([entry for entry in moved if entry.get("function")], pairs_in(merged))
        merged = _with(merged, pairs_in(moved))
        after.owned = sorted(set(after.owned) - pairs_in(moved))
    live = [claim for claim in (*rivals[0], after, *rivals[1]) if claim.edge.makers]
    details = _details(stored or {}, live, [before, *others], of_pipeline=edge.target.kind == "table")
    details["columnsLineage"] = merged
    former = {*before.former_sql, *([content_hash(before.edge.sql)] if before.edge.sql else [])}
    during = replace(
        after,
        edge=replace(edge, makers=before.edge.makers | edge.makers),
        owned=sorted({*before.owned, *after.owned}),
        former_sql=sorted(former),
        archive=before.archive + _without(after.archive, pairs_in(before.archive)),
        pipeline_id=pipeline_id or before.pipeline_id,
    )
    kept = after if edge.makers or after.archive else None
    if stored is None:
        return EdgePlan(during, kept, details if edge.makers or merged else None)
    is_bare = not (live or merged or details.keys() - {"source", "columnsLineage"})
    if is_bare and after.created and details["source"] != "Manual":
        return EdgePlan(during, kept, deletes=True)
    unchanged = pairs_in(merged) == present and _details(stored, [], [], False) | {"columnsLineage": merged} == details
    return EdgePlan(during, kept, None if unchanged else details)


def _details(stored: Json, live: Sequence[Claim], earlier: Sequence[Claim], of_pipeline: bool) -> Json:
    """An edge has room for one query and one pipeline. They are the first claim's, unless someone else set them."""
    details = {key: stored[key] for key in _CARRIED if stored.get(key)}
    details.setdefault("source", "Manual" if stored else "PipelineLineage" if of_pipeline else "DashboardLineage")
    our_sql = {digest for claim in earlier for digest in (*claim.former_sql, content_hash(claim.edge.sql or ""))}
    if "sqlQuery" not in details or content_hash(details["sqlQuery"]) in our_sql:
        details["sqlQuery"] = live[0].edge.sql if live else None
    pipeline_id = (stored.get("pipeline") or {}).get("id")
    if pipeline_id is None or pipeline_id in {claim.pipeline_id for claim in earlier}:
        pipeline_id = live[0].pipeline_id if live else None
    details["pipeline"] = pipeline_id and {"id": pipeline_id, "type": "pipeline"}
    return {key: value for key, value in details.items() if value}


def _without(entries: Sequence[Json], pairs: Collection[Pair]) -> list[Json]:
    remaining = (
        entry
        | {"fromColumns": [name for name in entry.get("fromColumns") or () if (name, entry["toColumn"]) not in pairs]}
        for entry in entries
        if entry.get("toColumn")
    )
    return [entry for entry in remaining if entry["fromColumns"]]


def _with(entries: list[Json], pairs: set[Pair]) -> list[Json]:
    """The server does not merge entries for one column. One that someone gave a function stays as it is."""
    plain = {entry["toColumn"]: entry for entry in entries if not entry.get("function")}
    for source, target in sorted(pairs - pairs_in(entries)):
        if target not in plain:
            entries.append(plain.setdefault(target, {"fromColumns": [], "toColumn": target}))
        plain[target]["fromColumns"] = sorted([*plain[target]["fromColumns"], source])
    return sorted(entries, key=lambda entry: str(entry["toColumn"]))
