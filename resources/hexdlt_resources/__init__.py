"""Dagster resources, a module each. They are thin: the clients and the store are in `hexdlt`."""

from hexdlt_resources.databricks_resource import DatabricksResource
from hexdlt_resources.hex_resource import HexResource
from hexdlt_resources.openmetadata_resource import OpenMetadataResource
from hexdlt_resources.store_resource import StoreResource

__all__ = ["DatabricksResource", "HexResource", "OpenMetadataResource", "StoreResource"]
