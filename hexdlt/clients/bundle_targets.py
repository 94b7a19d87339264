"""Reads a bundle's pipelines and jobs once for each of its targets."""

from typing import NamedTuple

from hexdlt.clients.connectors import CONNECTORS
from hexdlt.clients.folders.bundle_files import bundles_under
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.paths import Reading, read_each
from hexdlt.settings import Settings, overridden
from hexdlt.sources.kind import Source


class Deployment(NamedTuple):
    """The pipelines and jobs of one bundle, as one target deploys them."""

    bundle: str
    """The label of the bundle's root file."""
    target: str | None
    """None stands for what all targets agree on, in a bundle that has no default."""
    sources: list[Source]
    is_usual: bool
    """Whether this is how every other command reads the bundle."""
    is_production: bool


def deployments(folders: Folders, settings: Settings, usual: Reading) -> list[Deployment]:
    """Returns a deployment for each target of each bundle that has several. `usual` is what the folders gave."""
    found: list[Deployment] = []
    readings: dict[str, Reading] = {}
    for root in folders.roots:
        for bundle in bundles_under(root, folders.walk(root)[0], folders, settings.databricks):
            for target in dict.fromkeys([bundle.target, *bundle.targets]) if len(bundle.targets) > 1 else ():
                is_usual = target == bundle.target
                if target and not is_usual and target not in readings:
                    readings[target] = _read(folders, overridden(settings, "databricks", target=target))
                reading = readings[target] if target and not is_usual else usual
                sources = [one for one in reading.sources if reading.locations[one.source_id] == bundle.location]
                is_production = bundle.targets.get(target or "", False)
                found.append(Deployment(bundle.location, target, sources, is_usual, is_production))
    return found


def _read(folders: Folders, settings: Settings) -> Reading:
    readers = {kind: connector.bundle_reader(folders, settings) for kind, connector in CONNECTORS.items()}
    return read_each({kind: reader for kind, reader in readers.items() if reader})[0]
