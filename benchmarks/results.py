"""Prints measurements beside their targets, as a Markdown table."""

from collections.abc import Iterable
from typing import NamedTuple


class Result(NamedTuple):
    title: str
    value: float
    details: str
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"


def count(title: str, value: int, wanted: int) -> Result:
    return Result(title, value, "", at_least=wanted, at_most=wanted, unit="")


def print_results(results: Iterable[Result]) -> None:
    print("| Work | Result | Target | Measured |\n|---|---|---|---|")
    for title, value, details, at_least, at_most, unit in results:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        bounds = {"at least": at_least, "at most": at_most}
        target = " and ".join(f"{word} {bound:,g}{unit}" for word, bound in bounds.items() if bound is not None)
        target = f"{at_most:,g}{unit}" if at_most is not None and at_least == at_most else target
        shown = f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"
        print(f"| {title} | {shown}{unit}{'' if met else ' (missed)'} | {target} | {details} |", flush=True)
