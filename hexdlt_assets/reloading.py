"""Gets a code location reloaded when the tables and apps in the store are no longer those that it loaded.

Only the web server can reload a location, and nothing tells a run where that server is unless a variable does.
"""

import os
from urllib.parse import unquote, urlsplit

import dagster as dg

from hexdlt.store.records import Store
from hexdlt.sync.overviews import profiles_digest
from hexdlt_assets.metadata import Metadata

LOCATION_VARIABLE = "HEXDLT_DAGSTER_LOCATION"
"""Holds the address of the code location's page in the UI, such as http://127.0.0.1:3000/locations/hexdlt."""
LOADED_TAG = "hexdlt/loaded"
"""The tag by which the sensor tells a run what the location has loaded. A run's own process loads afresh."""
RELOAD_ADVICE = "The tables and apps have changed. To see them as assets, click Reload definitions."

_TIMEOUT_SECONDS = 120


def reload_if_changed(context: dg.AssetExecutionContext, store: Store) -> Metadata:
    """Reloads the location if that is needed and possible. If a person has to do it, returns metadata that says so."""
    if context.run.tags.get(LOADED_TAG) in (None, profiles_digest(store)):
        return {}
    if page := os.environ.get(LOCATION_VARIABLE):
        if (problem := _reload(page)) is None:
            return {}
        context.log.warning(f"The code location that {LOCATION_VARIABLE} names was not reloaded: {problem}")
    return {"reload needed": RELOAD_ADVICE}


def _reload(page: str) -> str | None:
    """Returns what went wrong, if anything did."""
    # Imported here because it takes half a second.
    from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

    try:
        address = urlsplit(page)
        host, port = address.hostname, address.port
    except ValueError:
        return "it is not an address."
    prefix, _, location = address.path.partition("/locations/")
    if not host or not location:
        return "expected an address such as http://127.0.0.1:3000/locations/hexdlt."
    client = DagsterGraphQLClient(
        host, port, use_https=address.scheme == "https", timeout=_TIMEOUT_SECONDS, path_prefix=prefix
    )
    try:
        return client.reload_repository_location(unquote(location.split("/")[0])).message
    except DagsterGraphQLClientError as error:
        return str(error).splitlines()[0]
