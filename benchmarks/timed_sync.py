"""Runs `hexdlt sync`, and prints as JSON where the time went and the peak memory."""

import contextlib
import json
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

seconds: Counter[str] = Counter()
_in_progress: list[str] = []


def timed(owner: Any, attribute: str, part: str) -> None:
    """Time in a nested part counts only there."""
    function: Callable[..., Any] = getattr(owner, attribute)

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        started = time.perf_counter()
        _in_progress.append(part)
        try:
            return function(*args, **kwargs)
        finally:
            spent = time.perf_counter() - started
            seconds[_in_progress.pop()] += spent
            seconds.subtract(dict.fromkeys(_in_progress[-1:], spent))

    setattr(owner, attribute, wrapper)


def main(config: str, *options: str) -> None:
    started = time.perf_counter()
    from dagster import DagsterInstance

    from hexdlt.clients.folders.hex_folder import HexFolder
    from hexdlt.formats import yaml_loading
    from hexdlt.store.records import Store
    from hexdlt.sync import batch
    from hexdlt_cli.main import main as hexdlt

    timed(DagsterInstance, "handle_new_event", "Dagster's event log")
    timed(yaml_loading._Builder, "documents", "Reading YAML")
    timed(batch, "analyse", "Analysis")
    for method in ("list", "read"):
        timed(HexFolder, method, "Listing and reading files")
    for method in ("save", "document", "failure", "dependencies_of", "stamps", "entries"):
        timed(Store, method, "The store")
    for function in ("dump", "load", "analysis_documents"):
        timed(batch, function, "Encoding documents")
    with contextlib.redirect_stdout(sys.stderr):
        try:
            hexdlt(["sync", "--config", config, *options])
        except SystemExit as exit_:
            if exit_.code:
                raise
    seconds["The rest"] = time.perf_counter() - started - seconds.total()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": seconds, "peak_bytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
