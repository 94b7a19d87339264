"""The resource for a Hex workspace."""

from typing import Self

import dagster as dg
from pydantic import Field

from hexdlt.clients.hex.hex_api import TOKEN_VARIABLE, HexClient
from hexdlt.clients.http import Pacing
from hexdlt.settings import HexSettings, Settings, overridden
from hexdlt_resources.fields import require_variable, secret, token_of, value_of, variable_if_set


class HexResource(dg.ConfigurableResource["HexResource"]):
    """The Hex workspace that hexdlt reads projects from. Without an address, it reads the folder in its settings."""

    url: str | None = Field(default=None, description="The workspace's address. By default it is `hex.url`.")
    token: str | None = secret(f"An API token. By default it is read from {TOKEN_VARIABLE}.")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(url=settings.hex.url, token=variable_if_set(TOKEN_VARIABLE))

    def applied_to(self, settings: Settings) -> Settings:
        require_variable(self.token, "HexResource.token")
        return overridden(settings, "hex", url=value_of(self.url), folder=None) if self.url is not None else settings

    def client(self, settings: HexSettings, pacing: Pacing) -> HexClient:
        return HexClient(settings, pacing, token_of(self.token, TOKEN_VARIABLE, "HexResource"))
