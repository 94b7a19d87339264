"""The connector of each source kind."""

from hexdlt.clients.connector import Connector
from hexdlt.clients.databricks.dlt_connector import DltConnector
from hexdlt.clients.hex.hex_connector import HexConnector
from hexdlt.sources.dlt.dlt_kind import DLT
from hexdlt.sources.hex.hex_kind import HEX
from hexdlt.sources.kind import SourceKind

CONNECTORS: dict[SourceKind, Connector] = {DLT: DltConnector(), HEX: HexConnector()}
