"""The tools. Their signatures are the schemas, and their docstrings are what an agent reads."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from hexdlt import CheckResult, Comparison, Explanation, Findings, Impact, Lineage, Origin, Search, Sensitive, Unused
from hexdlt.exporters.check_verdict import check_verdict
from hexdlt.exporters.review.verdict import verdict
from hexdlt.queries.results import Result
from hexdlt_cli.mcp_server.caveats import caveats_of
from hexdlt_cli.mcp_server.comparing import compare
from hexdlt_cli.mcp_server.edits import Edit
from hexdlt_cli.mcp_server.paging import Page, Pager
from hexdlt_cli.mcp_server.served import Served

_LIMIT = 40
_STORED_READERS = "Readers outside the compared files are known only from the last `hexdlt sync`."
_STORED = "This comes from the store, which has the source as of the last `hexdlt sync`."
_NAME = "A table, a cell's label, or a column of either: `rides`, `silver.rides.fare`. A short name must be unique."
_VERSION = "A Git revision, a folder, or `.` for the files as they are now."

Asked = TypeVar("Asked", bound=Result)
Name = Annotated[str, Field(min_length=1, description=_NAME)]
Limit = Annotated[int, Field(ge=1, le=200, description="The most items on the page. Long items make it fewer.")]


class Tools:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._pager = Pager()

    def all(self) -> list[Callable[..., Page[Any]]]:
        about_one: list[Callable[..., Page[Any]]] = [self.search, self.impact, self.origin, self.explain]
        return [*about_one, self.diff, self.check, self.sensitive, self.unused, self.findings, self.more]

    def search(
        self,
        text: Annotated[str, Field(min_length=1, description="Words that must all occur. `*` and `?` are globs.")],
        limit: Limit = _LIMIT,
    ) -> Page[Search]:
        """Find tables, Hex cells, columns, formulas and conditions by their words, the closest match first.

        Start here when you do not know an exact name. A match gives its file and line, and its `title`, followed by
        `.column` if it has one, is a name for the other tools.
        """
        return self._ask(lambda lineage: lineage.search(text), limit)

    def impact(self, name: Name, limit: Limit = _LIMIT) -> Page[Impact]:
        """List everything downstream of a table, cell or column, as far as the Hex apps, with their owners.

        Use it before you rename, drop or redefine something. A node's `effect` is `values` (its columns are computed
        from the subject), `breaks` (it filters or joins on it), `rows` (its rows depend on it) or `maybe`.
        To judge one particular edit, use diff.
        """
        return self._ask(lambda lineage: lineage.impact(name), limit)

    def origin(self, name: Name, limit: Limit = _LIMIT) -> Page[Origin]:
        """List everything upstream of a table, cell or column, back to the source tables and topics.

        A node's `columns` feed the subject's values, and its `uses` only filter or join. For the formulas, use explain.
        """
        return self._ask(lambda lineage: lineage.origin(name), limit)

    def explain(
        self,
        name: Name,
        against: Annotated[str | None, Field(description="Another name, to line the first up with.")] = None,
        limit: Limit = _LIMIT,
    ) -> Page[Explanation]:
        """Show how a number is computed: each formula, filter, join and grouping, with its file and line.

        Use it to find the code to edit. With `against`, `pairings` shows where two numbers that should agree part.
        """
        return self._ask(lambda lineage: lineage.explain(name, against), limit)

    def diff(
        self,
        edits: Annotated[
            Annotated[list[Edit], Field(min_length=1)] | None,
            Field(description="Edits to try, in order, on a temporary copy. Your files are not changed."),
        ] = None,
        old: Annotated[str | None, Field(description=f"{_VERSION} The default is HEAD, or `.` with edits.")] = None,
        new: Annotated[str | None, Field(description=f"{_VERSION} The default is `.`.")] = None,
        folder: Annotated[str | None, Field(description="Compare only this folder. The default is all.")] = None,
        limit: Limit = _LIMIT,
    ) -> Page[Comparison]:
        """Tell what a change to pipelines, SQL, notebooks or Hex exports breaks, and whose numbers it alters.

        Before you edit, pass the change as `edits`. After you edit, call it with no arguments, which compares HEAD
        with the files as they are now. `breaks` can no longer run, `affected` runs but gives other numbers,
        `exposures` newly show personal data, and `unchecked` could not be judged. `causes` are positions in the whole
        list of `changes`. The compared files are named from the answer's `folder`.
        """
        comparison, description, others = compare(self._served, old, new, folder, edits or ())
        caveats = list(caveats_of(comparison, others if self._served.paths else [*others, _STORED_READERS]))
        return self._pager.first(comparison, caveats, limit, f"{verdict(comparison)} {description}")

    def check(self, limit: Limit = _LIMIT) -> Page[CheckResult]:
        """List the datasets and cells that certainly cannot run now, with the apps that each takes down.

        A fault is an absent column, field or table, a cycle, or code that does not parse. Use it to find what to mend,
        and to confirm a fix. What is under `unchecked` could not be judged. For what one change breaks, use diff.
        """
        return self._ask(Lineage.check, limit, check_verdict)

    def sensitive(self, limit: Limit = _LIMIT) -> Page[Sensitive]:
        """List the apps and cells that personal data reaches, with its form and the path by which it gets there.

        A cell that is `unmasked` lets the data be read. hexdlt.yaml says which columns hold personal data.
        """
        return self._ask(Lineage.sensitive, limit)

    def unused(
        self,
        name: Annotated[
            str | None, Field(description="A table, column, schema or pipeline. It may have globs.")
        ] = None,
        limit: Limit = _LIMIT,
    ) -> Page[Unused]:
        """List the tables and columns that nothing needs, or only drafts and unviewed apps.

        Readers outside what hexdlt has read are unknown, so this alone is no proof that something can be dropped.
        """
        return self._ask(lambda lineage: lineage.unused(name), limit)

    def findings(self, limit: Limit = _LIMIT) -> Page[Findings]:
        """List what could not be traced, the costliest first, each with its place and its fix.

        Use it when a caveat says that an answer may hide more.
        """
        return self._ask(Lineage.findings, limit)

    def more(
        self,
        cursor: Annotated[str, Field(description="A page's `next_cursor`, or the `cursor` of one of its `cuts`.")],
        limit: Limit = _LIMIT,
    ) -> Page[dict[str, Any]]:
        """Get the next page of any answer, or the rest of a text or list that was cut.

        A next page has the form of the first. The rest of a list comes as `items`, and the rest of a text as `text`.
        """
        return self._pager.more(cursor, limit)

    def _ask(
        self, question: Callable[[Lineage], Asked], limit: int, summary: Callable[[Asked], str] | None = None
    ) -> Page[Any]:
        result = question(lineage := self._served.lineage())
        others = [] if self._served.paths else [*lineage.warnings, _STORED]
        return self._pager.first(result, list(caveats_of(result, others)), limit, summary(result) if summary else "")
