"""The resource that the steps use. It joins the other four with the settings."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import dagster as dg

from hexdlt.settings import Settings
from hexdlt.sync.workspace import Clients, Workspace
from hexdlt_resources.databricks_resource import DatabricksResource
from hexdlt_resources.hex_resource import HexResource
from hexdlt_resources.openmetadata_resource import OpenMetadataResource
from hexdlt_resources.store_resource import StoreResource


class Services(NamedTuple):
    hex: HexResource
    databricks: DatabricksResource
    openmetadata: OpenMetadataResource
    store: StoreResource

    def applied_to(self, settings: Settings) -> Settings:
        """Returns the settings with the resources' addresses in place of their own."""
        for resource in self:
            settings = resource.applied_to(settings)
        return settings


def workspace_resource(
    settings: Settings, defined: Mapping[str, dg.ConfigurableResource[Any]]
) -> dg.ResourceDefinition:
    """Defines the workspace.

    Args:
        settings: The settings, with the resources applied to them.
        defined: The four resources by key, in the order of `Services`, as the code location defines them.
    """

    @dg.resource(description="hexdlt's settings, with its other resources.", required_resource_keys=set(defined))
    def workspace(context: dg.InitResourceContext) -> Iterator[Workspace]:
        configured = {key: getattr(context.resources, key) for key in defined}
        for key, resource in configured.items():
            _refuse_changes(key, defined[key], resource)
        services = Services(*configured.values())
        clients = Clients(services.hex.client, services.databricks.client, services.openmetadata.client)
        with services.store.open(settings) as store:
            yield Workspace(settings, store, clients)

    return workspace


def _refuse_changes(key: str, defined: dg.ConfigurableResource[Any], configured: dg.ConfigurableResource[Any]) -> None:
    """Anyone who may launch a run may edit its config, and could so pair a token with a host that it is not for."""
    for field in type(defined).model_fields:
        value = getattr(defined, field)
        if getattr(configured, field) != (value.get_value() if isinstance(value, dg.EnvVar) else value):
            raise dg.Failure(
                f"Run config may not change {field} of {key}, since that could send a token to another host. "
                "Change it in hexdlt's settings, or in the resource that is passed to build_definitions.",
                allow_retries=False,
            )
