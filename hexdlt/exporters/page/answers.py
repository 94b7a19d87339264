"""Words the answers about the whole estate as the tables and sentences that `scripts/answers.js` shows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hexdlt.catalog.catalog_file import SECTIONS
from hexdlt.model.display import place_text, plural
from hexdlt.queries.estate.results import Sensitive, Unused, UnusedPart
from hexdlt.queries.estate.wording import exposure_verdict, form_text, unmatched_warnings
from hexdlt.queries.graph_index import blind_spot_warning
from hexdlt.queries.results import Cause, CheckResult, Fault, Findings, Missing, NodeInfo, Unchecked
from hexdlt.queries.unexplained import unexplained_warning

_NEEDED_BY = {"unused_datasets": "only unused datasets", "drafts": "only drafts", "unviewed_apps": "only unviewed apps"}


class Answers(NamedTuple):
    """A text in place of an answer says why there is none."""

    check: CheckResult | str
    sensitive: Sensitive | str
    unused: Unused
    findings: Findings


def packed_answers(answers: Answers, positions: Mapping[str, int]) -> dict[str, Any]:
    """`positions` says where each node is in the packed graph."""
    pages = _Pages(positions)
    return {
        "broken": pages.broken(answers.check),
        "sensitive": pages.sensitive(answers.sensitive),
        "unused": pages.unused(answers.unused),
        "findings": pages.findings(answers.findings),
    }


class _Pages:
    """A table's cell is a text, a link as an object, or a list of those."""

    def __init__(self, positions: Mapping[str, int]) -> None:
        self._positions = positions

    def broken(self, answer: CheckResult | str) -> dict[str, Any]:
        if isinstance(answer, str):
            return _page(None, answer, (), ())

        def row(one: Fault) -> list[Any]:
            return [
                self._link(one),
                one.made_in,
                one.reason,
                [self._link(other) for other in one.takes_down],
                [app.title for app in one.apps if app.shown],
                list(dict.fromkeys(filter(None, (one.owner, *(app.owner for app in one.apps))))),
                place_text(one.file, one.line),
            ]

        # What a baseline accepts is still broken.
        faults = [*answer.faults, *answer.accepted]
        apps = len({app.id for one in faults for app in one.apps if app.shown})
        harm = (
            f"Something is broken in {plural(apps, 'published app')}."
            if apps
            else "No published app shows a broken cell."
        )
        verdict = f"{plural(len(faults), 'fault')}. {harm}"
        headings = ["What", "In", "Why", "Takes down", "Apps", "Owners", "Where"]
        tables = [
            ("Faults", headings, list(map(row, answer.faults))),
            ("Accepted by the baseline", headings, list(map(row, answer.accepted))),
            _unchecked(answer.unchecked),
        ]
        return _page(
            len(faults), verdict if faults else "Nothing that could be checked is broken.", answer.notes, tables
        )

    def sensitive(self, answer: Sensitive | str) -> dict[str, Any]:
        if isinstance(answer, str):
            return _page(None, answer, (), ())

        def cells(title: str, is_unmasked: bool) -> tuple[str, list[str], list[Any]]:
            chosen = (one for one in answer.cells if one.in_app and one.unmasked == is_unmasked)
            headings = ["App", "Cell", "Data", "Form", "Owner", "Path"]
            rows = [
                [
                    one.made_in,
                    self._link(one, one.column),
                    one.labels,
                    form_text(one.form),
                    one.owner,
                    " → ".join(one.path),
                ]
                for one in chosen
            ]
            return title, headings, rows

        in_apps = {one.app for one in answer.cells if one.in_app}
        outside = [[app.title, app.owner] for app in answer.apps if app.id not in in_apps]
        starts = [
            [{"node": self._positions[one.node], "text": one.name}, one.labels, f"It {', and '.join(one.reasons)}."]
            for one in answer.columns
        ]
        tables = [
            cells("Shown unmasked", True),
            cells("Masked, or only filtered on", False),
            ("Read outside a published app", ["Project", "Owner"], outside),
            _unchecked(answer.unchecked),
            ("Where it starts", ["Column", "Data", "Why"], starts),
        ]
        notes = [*answer.warnings, *unmatched_warnings(answer)]
        if answer.unexplained:
            lines = unexplained_warning(answer.unexplained, "personal data may go further than is shown")
            notes.append(" ".join(map(str.strip, lines)))
        notes += [blind_spot_warning(answer.blind_spots)] if answer.blind_spots else []
        apps = sum(bool(app.shown) for app in answer.apps)
        return _page(apps, exposure_verdict(apps), notes, tables)

    def unused(self, answer: Unused) -> dict[str, Any]:
        def row(one: UnusedPart) -> list[Any]:
            columns = "the whole table" if one.whole else one.columns
            return [self._link(one), columns, _NEEDED_BY.get(one.needed_by, one.needed_by), one.readers]

        headings = ["Table", "Columns", "Needed by", "Read by"]
        tables = [
            ("Unused", headings, list(map(row, answer.unused))),
            ("Barely used", headings, list(map(row, answer.barely_used))),
            ("Not certain", [*headings, "But"], [[*row(one), one.doubt] for one in answer.uncertain]),
        ]
        count = len({one.id for one in answer.unused})
        verdict = f"Something is certainly unused in {count:,} of {plural(answer.tables, 'table')}."
        return _page(count, verdict if count else "Nothing is certainly unused.", answer.notes, tables)

    def findings(self, answer: Findings) -> dict[str, Any]:
        entries = {one.name: one for one in answer.missing}
        causes = [
            {
                "code": one.code,
                "cause": one.cause,
                "fix": one.fix,
                "columns": one.columns,
                "lines": _lines_to_add(one, entries),
                "places": [[self._positions.get(at.node or ""), at.file, at.line] for at in one.places],
                "missing": one.missing,
            }
            for one in answer.causes
        ]
        files = [[one.file, one.reason] for one in answer.passed_over]
        verdict = (
            "Findings are grouped by their fix, and the costliest come first." if causes else "There are no findings."
        )
        return _page(len(causes), verdict, (), [("Files passed over", ["File", "Why"], files)]) | {"causes": causes}

    def _link(self, node: NodeInfo, column: str | None = None) -> Any:
        return {"node": self._positions[node.id], "column": column} if node.id in self._positions else node.title


def _page(
    count: int | None, verdict: str, notes: Sequence[str], tables: Iterable[tuple[str, list[str], list[Any]]]
) -> dict[str, Any]:
    return {"count": count, "verdict": verdict, "notes": notes, "tables": [one for one in tables if one[2]]}


def _unchecked(entries: Iterable[Unchecked]) -> tuple[str, list[str], list[Any]]:
    rows = [[one.title, one.made_in, one.reason, place_text(one.file, one.line)] for one in entries]
    return "Could not be checked", ["What", "In", "Why", "Where"], rows


def _lines_to_add(cause: Cause, entries: Mapping[str, Missing]) -> str | None:
    missing = [entries[name] for name in cause.missing]
    if not missing:
        return cause.settings and f"# In hexdlt.yaml. Fill in the words in capitals.\n{cause.settings}"
    sections = (
        [f"{section}:", *own]
        for kind, section in SECTIONS.items()
        if (own := [f"  {one.entry}" for one in missing if one.kind == kind])
    )
    advice = '# In the catalog file. To expand a *, put the remaining columns in place of "*".'
    return "\n".join([advice, *(line for section in sections for line in section)])
