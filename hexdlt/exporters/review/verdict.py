"""Says in a sentence or two what a comparison found, and why it fails a check. Neither holds any text of users'."""

from collections.abc import Collection, Sequence

from hexdlt.model.display import plural
from hexdlt.model.graph import Kind
from hexdlt.queries.results import App, Break, Comparison


def verdict(comparison: Comparison) -> str:
    breaks, affected = comparison.breaks, comparison.affected
    exposed = len({(one.made_in, one.link) for one in comparison.exposures})
    harms = [
        f"breaks {_counts(breaks, comparison.apps)}." if breaks else "",
        f"unmasks personal data in {plural(exposed, 'app')}." if exposed else "",
        f"alters numbers in {_counts(affected, comparison.affected_apps)}." if affected else "",
    ]
    if not breaks:
        harms.append(f"breaks nothing that is traced{'' if any(harms) else ', and alters no traced number'}.")
    return f"This change {' It '.join(filter(None, harms))}"


def doubts(comparison: Comparison) -> str:
    sentences = [
        f"{plural(len(comparison.unchecked), 'place')} could not be checked." if comparison.unchecked else "",
        f"{plural(len(comparison.unexplained), 'unexplained table')} may hide more." if comparison.unexplained else "",
    ]
    return " ".join(filter(None, sentences))


def failure(comparison: Comparison, fail_on: Collection[str]) -> str | None:
    """Returns why the comparison fails a check, or None if it passes.

    Args:
        comparison: What is judged.
        fail_on: Which of `unchecked` and `affected` fail the check. A break always does.
    """
    reasons = ["something breaks"] if comparison.breaks else []
    if "affected" in fail_on and (comparison.affected or comparison.exposures):
        reasons.append(f"{'numbers change' if comparison.affected else 'personal data is unmasked'} (fail-on affected)")
    if "unchecked" in fail_on and comparison.unchecked:
        reasons.append("something could not be checked (fail-on unchecked)")
    return f"The check fails because {', and because '.join(reasons)}." if reasons else None


def has_news(comparison: Comparison) -> bool:
    """Whether there is harm, or a doubt about it. A harmless change is no reason to notify anyone."""
    harms = comparison.breaks, comparison.affected, comparison.exposures
    return any((*harms, comparison.unchecked, comparison.unexplained, comparison.new_findings))


def _counts(nodes: Sequence[Break], apps: Sequence[App]) -> str:
    cells, files = (sum(one.kind == kind for one in nodes) for kind in (Kind.CELL.value, "file"))
    counts = {"file": files, "dataset": len(nodes) - cells - files, "cell": cells, "project": len(apps)}
    return ", ".join(plural(number, noun) for noun, number in counts.items() if number)
