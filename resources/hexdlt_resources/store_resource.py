"""The resource for hexdlt's store."""

from contextlib import AbstractContextManager

import dagster as dg

from hexdlt.secrets.detection import is_secret
from hexdlt.settings import Settings
from hexdlt.store.records import Store, open_store
from hexdlt_resources.fields import require_variable, secret, value_of


class StoreResource(dg.ConfigurableResource["StoreResource"]):
    """The SQLite or PostgreSQL database where hexdlt keeps what it has read and traced."""

    url: str | None = secret("A database URL. By default it is `store_url`, or else a file under `state`.")

    def applied_to(self, settings: Settings) -> Settings:
        if is_secret("url", value_of(self.url) or ""):
            require_variable(self.url, "a StoreResource.url that holds a password")
        return settings if self.url is None else settings.model_copy(update={"store_url": value_of(self.url)})

    def open(self, settings: Settings) -> AbstractContextManager[Store]:
        return open_store(settings)
