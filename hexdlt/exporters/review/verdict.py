"""Says why a comparison fails a check."""

from collections.abc import Collection

from hexdlt.queries.results import Comparison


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
