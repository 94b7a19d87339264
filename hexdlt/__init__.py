"""Column lineage from Databricks DLT pipelines to Hex apps, read from source.

`Lineage`, the results that its methods return, and `HexdltError` are public. The packages below are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hexdlt.version import __version__

if TYPE_CHECKING:
    from hexdlt.api.lineage import Lineage
    from hexdlt.model.errors import HexdltError
    from hexdlt.queries.results import Comparison, Findings, Impact, Origin


__all__ = ["Comparison", "Findings", "HexdltError", "Impact", "Lineage", "Origin", "__version__"]

_MODULES = {"Lineage": "api.lineage", "HexdltError": "model.errors"}


def __getattr__(name: str) -> Any:
    """Imports each name when it is first used, so that `import hexdlt` costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'hexdlt' has no attribute {name!r}")
    return getattr(import_module(f"hexdlt.{_MODULES.get(name, 'queries.results')}"), name)
