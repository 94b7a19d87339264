"""Chooses a bundle's target and applies it. If none can be chosen, finds what all the targets agree on."""

from collections.abc import Sequence
from typing import Any

from hexdlt.formats.yaml_loading import mapping
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code
from hexdlt.sources.bundles.documents import is_true, merged

_MERGED_SECTIONS = ("bundle", "workspace", "resources", "sync", "presets")


def targets_of(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    targets = mapping(config.get("targets") or config.get("environments"))
    return {name: mapping(fields) for name, fields in targets.items()}


def is_production(name: str, target: dict[str, Any]) -> bool:
    # Staging is often in production mode too.
    return name.lower().startswith(("prod", "prd")) or (target.get("mode") == "production" and "stag" not in name)


def possible_targets(config: dict[str, Any], asked: str | None) -> list[str]:
    """Returns the target that applies, or several if the CLI would ask for one.

    Args:
        config: The bundle's merged files.
        asked: The target that the settings name.
    """
    targets = targets_of(config)
    if asked and targets and asked not in targets:
        message = f"The bundle has no target {asked}, only {', '.join(targets)}. Check databricks.target."
        raise SourceError(Code.UNREADABLE_FILE, message)
    defaults = [name for name, fields in targets.items() if is_true(fields.get("default"))]
    return [asked] if asked else [str(name) for name in defaults or targets or ["default"]]


def with_target(config: dict[str, Any], name: str | None) -> dict[str, Any]:
    """Returns `config` with the sections of the target `name` merged in, apart from its variables."""
    target = targets_of(config).get(name or "", {})
    config = config | {section: merged(config.get(section), target.get(section)) for section in _MERGED_SECTIONS}
    own = {"target": name, "environment": name, "mode": target.get("mode"), "git": target.get("git")}
    return config | {"bundle": merged(mapping(config["bundle"]), own)}


def agreed(versions: Sequence[Any], unknown: str) -> Any:
    """Returns what the versions of a value have in common, with the placeholder `unknown` wherever they differ."""
    first = versions[0]
    if all(one == first for one in versions):
        return first
    if any(isinstance(one, dict) for one in versions) and all(isinstance(one, dict | None) for one in versions):
        keys = dict.fromkeys(key for one in versions for key in one or ())
        return {key: agreed([mapping(one).get(key) for one in versions], unknown) for key in keys}
    if all(isinstance(one, list) for one in versions):
        common = [agreed(items, unknown) for items in zip(*versions, strict=False)]
        return common + [unknown] * any(len(one) > len(common) for one in versions)
    return unknown
