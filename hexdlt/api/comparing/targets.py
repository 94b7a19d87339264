"""Chooses the targets of each bundle that are compared. The default is usually dev, while the apps read prod."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from hexdlt.api.comparing.compared_code import ComparedCode
from hexdlt.api.comparing.footprints import Footprint
from hexdlt.clients.bundle_targets import Deployment
from hexdlt.model.findings import Code
from hexdlt.model.graph import may_be_the_same
from hexdlt.sources.kind import Source

Target = str | None
_Traced = list[tuple[Deployment, list[Footprint]]]


def choose_targets(
    old: ComparedCode, new: ComparedCode, readers: ComparedCode | None, stored_reads: Callable[[], set[str]] = set
) -> list[str]:
    """Puts the targets whose tables something reads in place of each bundle's usual one, and returns notes on that.

    Args:
        old: The version before the change.
        new: The version after it.
        readers: The folders of the readers, whose bundles have targets too.
        stored_reads: Gives the names of the tables that the readers in the store read.
    """
    around = [readers] if readers else []
    if not any(code.deployments for code in (old, new, *around)):
        return []
    elsewhere = stored_reads().union(*map(_reads_outside_targets, around))
    wanted: list[Target] = []
    # Each version chooses for itself, since a target may be renamed, or be given other tables.
    for version in (old, new):
        traced = [one for code in (version, *around) for one in _traced(code)]
        wanted += _targets_read(traced, elsewhere | _reads_outside_targets(version))
    order = list(dict.fromkeys(wanted))
    for code in around:
        _deploy(code, _chosen([code], order))
    chosen = _chosen([old, new], order)
    for code in (old, new):
        _deploy(code, chosen)
    return list(_notes(new, chosen, order))


def _traced(code: ComparedCode) -> _Traced:
    return [(one, code.footprints(one.sources)) for one in code.deployments]


def _tables(footprints: Sequence[Footprint]) -> set[str]:
    return {name for one in footprints for name in one.tables}


def _reads_outside_targets(code: ComparedCode) -> set[str]:
    return {name for one in code.footprints(_outside_targets(code)) for name in one.reads}


def _outside_targets(code: ComparedCode) -> list[Source]:
    bundles = {one.bundle for one in code.deployments}
    return [one for one in code.sources if code.reading.locations[one.source_id] not in bundles]


def _targets_read(traced: _Traced, reads: Collection[str]) -> Iterator[Target]:
    """Yields as few targets as make all the tables that are read, starting with the one that makes the most."""
    makers: dict[str, set[tuple[str, Target]]] = {}
    for deployment, footprints in traced:
        for name in _tables(footprints):
            makers.setdefault(name.rpartition(".")[2], set()).add((name, deployment.target))

    def targets_of(read: str) -> set[Target]:
        return {target for name, target in makers.get(read.rpartition(".")[2], ()) if may_be_the_same(name, read)}

    needs = [targets_of(read) for read in reads]
    for deployment, footprints in traced:
        # That dev reads dev's tables is no reason to compare it.
        among = (targets_of(read) for one in footprints for read in one.reads)
        needs += (targets for targets in among if deployment.target not in targets)
    ranked = sorted((one for one, _ in traced), key=lambda one: (not one.is_production, not one.is_usual))
    if not any(len(targets) == 1 for targets in needs):
        ranked.sort(key=lambda one: not one.is_usual)
    while counts := Counter(target for targets in needs for target in targets):
        yield (best := max((one.target for one in ranked), key=counts.__getitem__))
        needs = [targets for targets in needs if best not in targets]


def _chosen(versions: Sequence[ComparedCode], order: Sequence[Target]) -> dict[str, list[Target]]:
    """Returns the targets to compare by bundle. They are the same in each version, so that their tables pair up."""
    bundles: dict[str, _Traced] = {}
    for deployment, footprints in (one for version in versions for one in _traced(version)):
        bundles.setdefault(deployment.bundle, []).append((deployment, footprints))
    is_asked = bool(versions[0].settings.databricks.target)
    return {bundle: _of_bundle(traced, order, is_asked) for bundle, traced in bundles.items()}


def _of_bundle(traced: _Traced, order: Sequence[Target], is_asked: bool) -> list[Target]:
    def makers(targets: Collection[Target]) -> set[str]:
        footprints = (footprint for one, all_ in traced if one.target in targets for footprint in all_)
        return {footprint.source.source_id for footprint in footprints if footprint.tables}

    usual = [one.target for one, _ in traced if one.is_usual][-1:]
    read = [target for target in order if any(one.target == target for one, _ in traced)]
    if not (read or makers(usual)):
        # The stock templates name dev's schema after the user, so none of its tables may be known.
        read = [one.target for one, footprints in traced if one.is_production and _tables(footprints)][:1]
    # A pipeline that only dev has is compared too.
    keeps_usual = is_asked or not read or not makers(usual) <= makers(read)
    return list(dict.fromkeys([*read, *(usual if keeps_usual else ())]))


def _deploy(code: ComparedCode, chosen: dict[str, list[Target]]) -> None:
    code.sources = _outside_targets(code)
    for bundle, targets in chosen.items():
        own = {one.target: one for one in code.deployments if one.bundle == bundle}
        deployed = [own[target] for target in targets if target in own] or [one for one in own.values() if one.is_usual]
        for position, one in enumerate(deployed):
            code.sources += (source.for_target(one.target or "any") if position else source for source in one.sources)


def _notes(new: ComparedCode, chosen: dict[str, list[Target]], read: Collection[Target]) -> Iterator[str]:
    others: dict[tuple[Target, bool], list[str]] = {}
    for one, footprints in _traced(new):
        if one.is_usual:
            continue
        if one.target in chosen[one.bundle]:
            others.setdefault((one.target, one.target in read), []).append(one.bundle)
        elif one.is_production:
            findings = (finding for footprint in footprints for finding in footprint.fragment.findings)
            unnamed = (cause for cause in findings if cause.code is Code.UNRESOLVED_PARAMETER and not cause.node)
            if cause := next(unnamed, None):
                yield f"Target {one.target} of {one.bundle} is not compared, and may be read. {cause.message}"
    for (target, is_read), bundles in others.items():
        why = "its tables are read" if is_read else "no table of the default target is known"
        yield f"Target {target} of {bundles[0] if len(bundles) == 1 else 'the bundles'} is compared, since {why}."
