"""The resource for a Databricks workspace."""

from typing import Self

import dagster as dg
from pydantic import Field

from hexdlt.clients.databricks.databricks_api import DatabricksClient
from hexdlt.settings import DatabricksSettings, Settings, overridden
from hexdlt_resources.fields import require_variable, secret, value_of, variable_if_set


class DatabricksResource(dg.ConfigurableResource["DatabricksResource"]):
    """The Databricks workspace that hexdlt reads pipelines from. Without a host, it reads the folder in its settings.

    Databricks' SDK looks in its usual places for any credentials that are left out.
    """

    host: str | None = Field(default=None, description="The workspace's address. By default it is `databricks.host`.")
    profile: str | None = Field(default=None, description="A profile. By default it is `databricks.profile`.")
    token: str | None = secret("A personal access token.")
    client_id: str | None = Field(default=None, description="A service principal's id.")
    client_secret: str | None = secret("The service principal's OAuth secret.")

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            host=settings.databricks.host,
            profile=settings.databricks.profile,
            token=variable_if_set("DATABRICKS_TOKEN"),
            client_id=variable_if_set("DATABRICKS_CLIENT_ID"),
            client_secret=variable_if_set("DATABRICKS_CLIENT_SECRET"),
        )

    def applied_to(self, settings: Settings) -> Settings:
        require_variable(self.token, "DatabricksResource.token")
        require_variable(self.client_secret, "DatabricksResource.client_secret")
        if self.host is not None:
            settings = overridden(settings, "databricks", host=value_of(self.host), folder=None)
        return settings if self.profile is None else overridden(settings, "databricks", profile=value_of(self.profile))

    def client(self, settings: DatabricksSettings) -> DatabricksClient:
        return DatabricksClient(settings, token=self.token, client_id=self.client_id, client_secret=self.client_secret)
