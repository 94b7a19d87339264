"""The summary asset of each source kind: one page that tells which projects or pipelines need attention."""

import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import quote

import dagster as dg

from hexdlt.exporters.markdown_text import code, table
from hexdlt.model.display import plural
from hexdlt.model.keys import content_hash
from hexdlt.settings import Settings
from hexdlt.sources.analysis import Dependencies
from hexdlt.sources.kind import SourceKind
from hexdlt.sources.registry import kind_of
from hexdlt.store.documents import DEPENDENCIES, Stage, load
from hexdlt.store.records import Store
from hexdlt.sync.annotating import annotate
from hexdlt.sync.health import Health, SourceHealth, State, health_of
from hexdlt.sync.overviews import refresh_overviews
from hexdlt.sync.workspace import Workspace, configured_kinds, configured_stages
from hexdlt_assets.checks import WAIT_FOR_DISCOVERY, checks_for, moment
from hexdlt_assets.fault_check import fault_check_result, fault_check_spec
from hexdlt_assets.metadata import MAX_ROWS, Metadata, records
from hexdlt_assets.naming import Names
from hexdlt_assets.reloading import reload_if_changed

MAX_SOURCES = 2000
"""The most rows in a summary's table. It is written after every discovery, and the worst come first."""
_UUID_END = re.compile(r"(?<=^[0-9a-f]{8})(-[0-9a-f]{4}){4}[0-9a-f]{8}$")
"""Left out of a partition's link text, where it would make each row four lines high."""


def summary_assets(
    settings: Settings, names: Names, tables: Sequence[dg.AssetSpec], annotates: bool
) -> dg.AssetsDefinition:
    kinds, checks = configured_kinds(settings), checks_for(settings)
    fault_check = fault_check_spec(settings, names)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):

        @dg.multi_asset(
            name=names.summary_step,
            specs=[_spec(kind, settings, names) for kind in kinds],
            check_specs=[
                fault_check,
                *(
                    dg.AssetCheckSpec(check.name, asset=names.summary(kind), description=check.description)
                    for kind in kinds
                    for check in checks
                ),
            ],
            can_subset=True,
            required_resource_keys={names.workspace},
        )
        def summaries(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
            store = getattr(context.resources, names.workspace).store
            refresh_overviews(settings, store)
            notice = reload_if_changed(context, store)
            for spec in tables:
                context.log_event(_known_tables(spec.key, store))
            for kind in kinds:
                asset, health = names.summary(kind), health_of(settings, store, kind)
                if asset in context.selected_asset_keys:
                    yield dg.MaterializeResult(asset_key=asset, metadata=notice | _metadata(health, names))
                for check in checks:
                    if dg.AssetCheckKey(asset, check.name) in context.selected_asset_check_keys:
                        verdict = check.verdict(health, settings)
                        culprits = {f"{kind.noun}s": _table(kind, verdict.culprits, names, MAX_ROWS)}
                        yield dg.AssetCheckResult(
                            asset_key=asset,
                            check_name=check.name,
                            passed=verdict.passed,
                            severity=verdict.severity,
                            description=verdict.description,
                            metadata={"count": len(verdict.culprits)} | (culprits if verdict.culprits else {}),
                        )
            if fault_check.key in context.selected_asset_check_keys:
                yield fault_check_result(context, fault_check.key, settings, store)
            # This comes last, so that a server that is down costs no summary.
            if annotates:
                _annotate(context, getattr(context.resources, names.workspace))

    return summaries


def _annotate(context: dg.AssetExecutionContext, workspace: Workspace) -> None:
    annotated = annotate(workspace)
    if annotated.writes:
        context.log.info(f"{plural(len(annotated.writes), 'write')} to OpenMetadata.")
    for note in annotated.notes:
        context.log.warning(note)
    if annotated.errors:
        raise dg.Failure("\n".join(annotated.errors), allow_retries=False)


def _spec(kind: SourceKind, settings: Settings, names: Names) -> dg.AssetSpec:
    return dg.AssetSpec(
        names.summary(kind),
        deps=[names.asset(kind, configured_stages(settings)[-1])],
        description=f"Every {kind.noun} by title, with its state, coverage and last error, worst first.",
        group_name=names.of(kind.name),
        skippable=True,
        freshness_policy=dg.FreshnessPolicy.time_window(timedelta(hours=settings.health.max_age_hours)),
    )


def _known_tables(asset: dg.AssetKey, store: Store) -> dg.AssetMaterialization:
    """Reports the external asset between the chains, which would otherwise show as missing for good."""
    makers = {one for one in store.sources_with(DEPENDENCIES) if not kind_of(one).has_apps}
    tables = [
        one for _, content in store.contents(DEPENDENCIES, makers) for one in load(content, Dependencies).definitions
    ]
    version = content_hash(ascii(sorted(map(ascii, tables))))
    metadata = {"made by traced code": len({table.id for table in tables})}
    return dg.AssetMaterialization(asset, metadata=metadata, tags={"dagster/data_version": version})


def _metadata(health: Health, names: Names) -> Metadata:
    kind, states = health.kind, health.states
    troubled = [source for source in health.sources if source.needs_attention]
    # The asset's page has little room, so the errors are a click away.
    brief = [(source.title, source.state.value, _percent(source)) for source in troubled]
    return {
        "verdict": _verdict(health),
        **records("worst first", (kind.noun, "state", "coverage"), brief),
        **({"their errors": _table(kind, troubled, names, MAX_ROWS)} if troubled else {}),
        f"every {kind.noun}": _table(kind, health.sources, names, MAX_SOURCES),
        f"{kind.noun}s": len(health.sources),
        "need attention": len(troubled),
        **{state.value: states[state] for state in State},
        "findings": sum(source.findings for source in health.sources),
        "columns": sum(tally.columns for tally in health.tallies),
        **({} if health.coverage is None else {"coverage in %": round(100 * health.coverage, 1)}),
    }


def _verdict(health: Health) -> str:
    listing, states = health.listing, health.states
    if listing.listed_at is None and not listing.errors:
        return f"No {health.kind.noun} has been listed yet. {WAIT_FOR_DISCOVERY}"
    troubles = {source.state: states[source.state] for source in health.sources if source.needs_attention}
    counts = ", ".join(f"{number:,} {state}" for state, number in troubles.items())
    of_all = f"{sum(troubles.values()):,} of {plural(len(health.sources), health.kind.noun)}"
    sentences = [*listing.errors, f"Attention is needed for {of_all}{counts and f': {counts}'}."]
    if waiting := states[State.WAITING]:
        sentences.append(f"{waiting:,} more must still be traced.")
    if listing.listed_at:
        sentences.append(f"They were last listed at {moment(listing.listed_at)}.")
    return " ".join(sentences)


def _percent(source: SourceHealth) -> str:
    # Rounded down, so that a source with any gap never shows as whole.
    return f"{100 * source.tally.traced // source.tally.columns}%" if source.tally and source.tally.columns else ""


def _table(kind: SourceKind, sources: Sequence[SourceHealth], names: Names, limit: int) -> dg.MetadataValue[Any]:
    def row(source: SourceHealth) -> Sequence[str]:
        asset = names.asset(kind, source.failure.stage if source.failure else Stage.EDGES)
        page = f"/assets/{'/'.join(quote(part, safe='') for part in asset.path)}?view=partitions&partition={source.key}"
        return (
            code(source.title),
            f"**{source.state}**" if source.needs_attention else source.state,
            _percent(source),
            f"{source.findings:,}" if source.tally or source.findings else "",
            f"[{code(_UUID_END.sub('…', source.key))}]({page})" if source.key else "none",
            code(source.error, limit=400),
        )

    headings = (kind.noun.capitalize(), "State", "Coverage", "Findings", "Partition", "Last error")
    return dg.MetadataValue.md(table(headings, map(row, sources), limit) or f"There is no {kind.noun}.")
