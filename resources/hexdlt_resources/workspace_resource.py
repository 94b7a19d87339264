"""The resource that gives a step its sources, its store and its OpenMetadata."""

from collections.abc import Iterator

import dagster as dg

from hexdlt.settings import Settings
from hexdlt.sync.workspace import Workspace, open_workspace


def workspace_resource(settings: Settings) -> dg.ResourceDefinition:
    """It takes no run config, since an address that could be edited in the launchpad could redirect a token."""

    @dg.resource(description="hexdlt's sources, store and OpenMetadata, as its settings name them.")
    def workspace(context: dg.InitResourceContext) -> Iterator[Workspace]:
        with open_workspace(settings) as opened:
            yield opened

    return workspace
