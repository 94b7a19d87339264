"""Column lineage from Databricks DLT pipelines to Hex apps, read from source.

`Lineage`, `diff`, the results that they return, and `HexdltError` are public. The packages below are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hexdlt.version import __version__

__all__ = [
    "CheckResult",
    "Comparison",
    "Explanation",
    "Findings",
    "HexdltError",
    "Impact",
    "Lineage",
    "Origin",
    "Search",
    "Sensitive",
    "Unused",
    "__version__",
    "diff",
]

if TYPE_CHECKING:
    from hexdlt.api.lineage import Lineage, diff
    from hexdlt.model.errors import HexdltError
    from hexdlt.queries.estate.results import Search, Sensitive, Unused
    from hexdlt.queries.results import CheckResult, Comparison, Explanation, Findings, Impact, Origin
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    _MODULES = {"Lineage": "api.lineage", "diff": "api.lineage", "HexdltError": "model.errors"}
    _MODULES |= dict.fromkeys(("Search", "Sensitive", "Unused"), "queries.estate.results")

    def __getattr__(name: str) -> object:
        """Imports each name when it is first used, so that `import hexdlt` costs nothing."""
        if name not in __all__:
            raise AttributeError(f"module 'hexdlt' has no attribute {name!r}")
        return getattr(import_module(f"hexdlt.{_MODULES.get(name, 'queries.results')}"), name)

    def __dir__() -> list[str]:
        return __all__
