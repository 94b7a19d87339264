"""Sums up a check in a few sentences, for the terminal and for Dagster."""

from collections.abc import Sequence

from hexdlt.model.display import plural
from hexdlt.queries.results import CheckResult, Fault


def check_verdict(result: CheckResult) -> str:
    """Returns the verdict, with how far the reading went."""
    noun = "new fault" if result.accepted else "fault"
    sentences = [f"{_counted(result.faults, noun)}." if result.faults else f"No {noun} was found."]
    if result.accepted:
        sentences.append(f"The baseline accepts {_counted(result.accepted, 'fault')}.")
    sound = "1 dataset or cell is" if result.sound == 1 else f"{result.sound:,} datasets and cells are"
    doubt = f", and {plural(len(result.unchecked), 'place')} could not be checked" if result.unchecked else ""
    return " ".join([*sentences, f"{sound} sound{doubt}."])


def _counted(faults: Sequence[Fault], noun: str) -> str:
    apps = {app.id for fault in faults for app in fault.apps if app.shown}
    return plural(len(faults), noun) + (f", shown in {plural(len(apps), 'app')}" if apps else "")
