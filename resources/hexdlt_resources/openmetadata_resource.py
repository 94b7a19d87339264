"""The resource for an OpenMetadata server."""

from typing import Self

import dagster as dg
from pydantic import Field

from hexdlt.clients.openmetadata.openmetadata_api import TOKEN_VARIABLE, OpenMetadataClient
from hexdlt.settings import OpenMetadataSettings, Settings, overridden
from hexdlt_resources.fields import require_variable, secret, token_of, value_of, variable_if_set


class OpenMetadataResource(dg.ConfigurableResource["OpenMetadataResource"]):
    """The OpenMetadata server that hexdlt publishes to. Without an address, lineage stays in the store."""

    url: str | None = Field(default=None, description="The server's address. By default it is `openmetadata.url`.")
    token: str | None = secret(f"A bot's token. By default it is read from {TOKEN_VARIABLE}.")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(url=settings.openmetadata.url, token=variable_if_set(TOKEN_VARIABLE))

    def applied_to(self, settings: Settings) -> Settings:
        require_variable(self.token, "OpenMetadataResource.token")
        return settings if self.url is None else overridden(settings, "openmetadata", url=value_of(self.url))

    def client(self, settings: OpenMetadataSettings) -> OpenMetadataClient:
        return OpenMetadataClient(settings, token_of(self.token, TOKEN_VARIABLE, "OpenMetadataResource"))
