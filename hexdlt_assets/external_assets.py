"""An external asset for each table and each app that hexdlt has traced. Loading them reads only the store."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import dagster as dg

from hexdlt.engine.assembly import merge_nodes
from hexdlt.exporters.markdown_text import code
from hexdlt.model.display import display_name, place_text
from hexdlt.model.graph import Kind, Node
from hexdlt.model.keys import short_hash
from hexdlt.sources.registry import KINDS, kind_of, split_source_id
from hexdlt.store.documents import Stage
from hexdlt.sync.overviews import Profile
from hexdlt_assets.metadata import Metadata, column_schema, links
from hexdlt_assets.naming import Names

MapAsset = Callable[[dg.AssetSpec], dg.AssetSpec | dg.AssetKey]

MAX_COLUMNS = {Kind.PROJECT: 30, Kind.TABLE: 200}
"""The most columns that an asset shows. Every process that loads the code location pays for each of them."""

_EMAIL = re.compile(r"\w[\w.%+-]*@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}", re.ASCII)
"""The addresses that Dagster takes as owners. Any other owner would keep the location from loading."""


@dataclass(slots=True)
class _Thing:
    """A table, topic, path or app, with each source that makes it."""

    node: Node
    makers: dict[str, Profile] = field(default_factory=dict)
    page: str | None = None


def external_assets(profiles: Mapping[str, Profile], names: Names, map_asset: MapAsset | None) -> list[dg.AssetSpec]:
    """Defines the assets.

    Args:
        profiles: Each source's profile, by source id.
        names: Their prefix goes in front of each key.
        map_asset: Is given each asset without its dependencies. It returns the asset to define, or the key of a team's
            own asset that stands for it.
    """
    things = _things(profiles)
    unresolved = {node.id: node for one in profiles.values() for node in one.boundary.externals if not node.resolved}
    mapped: dict[str, dg.AssetSpec | dg.AssetKey] = {}
    for node_id, key in _keys(things, names).items():
        spec = _spec(key, things[node_id], unresolved, names)
        mapped[node_id] = map_asset(spec) if map_asset else spec
        if not isinstance(mapped[node_id], dg.AssetSpec | dg.AssetKey):
            raise TypeError(f"map_asset must return an AssetSpec or an AssetKey, and did not for {node_id}.")
    keys = {node_id: one.key if isinstance(one, dg.AssetSpec) else one for node_id, one in mapped.items()}
    inputs: dict[dg.AssetKey, dict[dg.AssetKey, None]] = {}
    for node_id, thing in things.items():
        inputs.setdefault(keys[node_id], {}).update((keys[one], None) for one in thing.node.inputs if one in keys)
    cut = _cut_cycles(inputs)
    specs: dict[dg.AssetKey, dg.AssetSpec] = {}
    for node_id, one in mapped.items():
        if isinstance(one, dg.AssetSpec) and one.key not in specs:
            metadata = _column_lineage(things[node_id].node, keys)
            if one.key in cut:
                metadata["also reads, in a cycle"] = ", ".join(key.to_user_string() for key in cut[one.key])
            deps = inputs[one.key].keys() - {dep.asset_key for dep in one.deps}
            specs[one.key] = one.merge_attributes(deps=sorted(deps), metadata=metadata)
    return list(specs.values())


def _things(profiles: Mapping[str, Profile]) -> dict[str, _Thing]:
    things: dict[str, _Thing] = {}
    for source_id, profile in profiles.items():
        for node in profile.boundary.nodes:
            thing = things.setdefault(node.id, _Thing(node))
            thing.node = merge_nodes([thing.node, node]) if thing.makers else node
            thing.makers[source_id] = profile
            thing.page = profile.page if node.kind is Kind.PROJECT else thing.page
    for profile in profiles.values():
        for node in profile.boundary.externals:
            things.setdefault(node.id, _Thing(node))
        for node_id, page in profile.table_pages.items():
            things[node_id].page = page
    # A name that did not resolve may be any table, or none.
    return {node_id: thing for node_id, thing in sorted(things.items()) if thing.node.resolved}


def _keys(things: Mapping[str, _Thing], names: Names) -> dict[str, dg.AssetKey]:
    """Gives each thing a key made of its name. Namesakes each get a suffix, made from the node's id."""
    paths = {node_id: (*names.prefix, *map(_slug, _name_parts(thing))) for node_id, thing in things.items()}
    taken = [key for kind in KINDS for key in (names.summary(kind), *(names.asset(kind, stage) for stage in Stage))]
    uses = Counter([*paths.values(), *(tuple(key.path) for key in taken)])
    return {
        node_id: dg.AssetKey(path if uses[path] == 1 else [*path[:-1], f"{path[-1]}_{short_hash(node_id)[:6]}"])
        for node_id, path in paths.items()
    }


def _name_parts(thing: _Thing) -> Sequence[str]:
    node = thing.node
    if name := node.table:
        return list(filter(None, (name.service, name.database, name.schema, name.table)))
    if node.kind is Kind.PROJECT:
        return f"{kind_of(next(iter(thing.makers)))}_apps", display_name(node)
    return f"{node.kind}s", node.name


def _slug(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower()).strip("_")[:100] or "_"


def _spec(key: dg.AssetKey, thing: _Thing, unresolved: Mapping[str, Node], names: Names) -> dg.AssetSpec:
    node, details = thing.node, [profile.details for profile in thing.makers.values()]
    is_app = node.kind is Kind.PROJECT
    platforms = {kind_of(source_id).platform: profile.details.link for source_id, profile in thing.makers.items()}
    metadata: Metadata = {"dagster/table_name" if node.table else "name": display_name(node)}
    metadata |= links(platforms | {"OpenMetadata": thing.page}) | {"hexdlt/id": node.id}
    if thing.makers:
        metadata["partition"] = ", ".join(split_source_id(source_id)[1] for source_id in thing.makers)
    if unknown := [unresolved[one].name for one in node.inputs if one in unresolved]:
        metadata["also reads, unresolved"] = ", ".join(unknown)
    if node.columns:
        metadata |= column_schema([(one.name, one.type) for one in node.columns], _column_limit(node))
    products = list(platforms)
    if not products and node.table and node.table.platform:
        products = [node.table.platform]
    return dg.AssetSpec(
        key,
        description=_description(thing),
        group_name=names.of("apps" if is_app else "tables" if thing.makers else "inputs"),
        kinds={
            *(one.lower() for one in products[:2] if one.isascii() and one.isalnum()),
            "app" if is_app else node.kind.value,
        },
        owners=sorted({one.owner for one in details if one.owner and _EMAIL.fullmatch(one.owner)}),
        metadata=metadata,
    )


def _description(thing: _Thing) -> str:
    node = thing.node
    if not thing.makers:
        return f"The {node.kind} {code(display_name(node))}, which nothing that hexdlt reads makes."
    if node.kind is Kind.PROJECT:
        (source_id, profile), *_ = thing.makers.items()
        draft = "" if profile.details.published else " It is not published."
        about = code(profile.details.description, limit=1000)
        return f"The {kind_of(source_id).long_noun} {code(profile.title)}.{draft}\n\n{about}".strip()
    makers = " and ".join(
        f"the {kind_of(one).long_noun} {code(profile.title)}" for one, profile in thing.makers.items()
    )
    return f"Made by {makers}, in {code(place_text(node.file, node.line))}."


def _column_limit(node: Node) -> int:
    return MAX_COLUMNS.get(node.kind, MAX_COLUMNS[Kind.TABLE])


def _column_lineage(node: Node, keys: Mapping[str, dg.AssetKey]) -> Metadata:
    lineage = {
        column.name: deps
        for column in node.columns[: _column_limit(node)]
        if (deps := [dg.TableColumnDep(*pair) for pair in {(keys[a], b): 0 for a, b in column.inputs if a in keys}])
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(lineage)} if lineage else {}


def _cut_cycles(inputs: Mapping[dg.AssetKey, dict[dg.AssetKey, None]]) -> dict[dg.AssetKey, list[dg.AssetKey]]:
    """Removes an edge from each cycle, since one cycle stalls every backfill. Returns the inputs that each key lost."""
    cut: dict[dg.AssetKey, list[dg.AssetKey]] = {}
    while True:
        try:
            TopologicalSorter(inputs).prepare()
        except CycleError as error:
            source, reader = error.args[1][-2:]
            del inputs[reader][source]
            cut.setdefault(reader, []).append(source)
        else:
            return cut
