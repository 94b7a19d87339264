"""Sums up a check in a few sentences, for the terminal and for Dagster."""

from hexdlt.model.display import plural
from hexdlt.queries.results import CheckResult


def check_verdict(result: CheckResult) -> str:
    """Returns the verdict, with how far the reading went."""
    apps = sum(bool(app.shown) for app in result.apps)
    found = f"{plural(len(result.faults), 'fault')}, {'shown in ' + plural(apps, 'app') if apps else 'in no app'}."
    sound = "1 dataset or cell is" if result.sound == 1 else f"{result.sound:,} datasets and cells are"
    doubt = f", and {plural(len(result.unchecked), 'place')} could not be checked" if result.unchecked else ""
    return f"{found if result.faults else 'No fault was found.'} {sound} sound{doubt}."
