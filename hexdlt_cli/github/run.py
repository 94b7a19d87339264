"""One run of the action: compares, and tells the result in the log, the summary, the comment and the outputs."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import hexdlt
from hexdlt.clients.folders.repository import fetched
from hexdlt.clients.folders.revisions import repository_of
from hexdlt.clients.folders.walking import Folders
from hexdlt.clients.github.comments import StickyComment
from hexdlt.clients.github.event import Event, PullRequest
from hexdlt.clients.http import Token
from hexdlt.clients.retrying import ApiError
from hexdlt.exporters.markdown import comparison_markdown, no_verdict_markdown
from hexdlt.exporters.markdown_text import code
from hexdlt.exporters.review.verdict import failure, has_news
from hexdlt.model.errors import HexdltError
from hexdlt.settings import find_settings
from hexdlt.sources.listing import ReadError
from hexdlt_cli.github.annotations import Places, annotate_lines
from hexdlt_cli.github.inputs import Inputs, Runner, from_environment
from hexdlt_cli.github.workflow_commands import annotate, append, log, set_outputs
from hexdlt_cli.review_text import review_lines

_RESULTS = ("passed", "failed", "error")


@dataclass(frozen=True)
class _Outcome:
    exit_code: int
    markdown: str
    has_news: bool = True


def run_action() -> int:
    """Returns the exit code, which is that of `hexdlt diff`. A comment that cannot be written does not change it."""
    runner = from_environment(Runner)
    try:
        inputs, event = from_environment(Inputs, "input_"), Event.read(runner.github_event_path)
    except HexdltError as error:
        annotate("error", str(error))
        set_outputs(runner.github_output, {"result": "error"})
        return 2
    files = Path(mkdtemp(prefix="hexdlt-", dir=runner.runner_temp))
    # Whatever goes wrong, the verdict on an earlier commit must not be left standing.
    try:
        outcome = _compare(inputs, event, runner, files)
    except HexdltError as error:
        outcome = _no_verdict(str(error))
    except Exception:  # noqa: BLE001
        log(traceback.format_exc())
        outcome = _no_verdict("hexdlt met a fault of its own. The job's log has the traceback.")
    name = inputs.name or os.path.relpath(inputs.folder, repository_of(Path.cwd()))
    text = _encodable(f"{outcome.markdown}\n{_footer(name, event, runner)}\n")
    append(runner.github_step_summary, text)
    append(markdown_file := files / "comment.md", text)
    set_outputs(runner.github_output, {"result": _RESULTS[outcome.exit_code], "markdown-file": markdown_file})
    if event.pull_request and inputs.comment != "never":
        with _failure_as_annotation(event.pull_request):
            _comment(text, outcome.has_news or inputs.comment == "always", name, event.pull_request, inputs, runner)
    return outcome.exit_code


def _compare(inputs: Inputs, event: Event, runner: Runner, files: Path) -> _Outcome:
    settings = find_settings(Path(inputs.config) if inputs.config else None, required=False)
    base = inputs.base or event.base()
    if not Path(base).exists():
        base = fetched(base)
    # The work tree is the new version, so that what earlier steps built counts, such as a dbt manifest.
    comparison = hexdlt.diff(base, ".", *inputs.paths, config=settings, folder=inputs.folder)
    log("\n".join(review_lines(comparison)))
    if inputs.annotate and (repository := repository_of(Path.cwd())):
        readers = Folders(list(map(Path, inputs.paths)), settings.base).path(".")
        annotate_lines(comparison, Places(repository, Path(comparison.folder), readers))
    append(json_file := files / "comparison.json", comparison.to_json())
    counts = {name: len(getattr(comparison, name)) for name in ("breaks", "affected", "unchecked")}
    set_outputs(runner.github_output, {**counts, "json-file": json_file})
    exit_code = 1 if failure(comparison, inputs.fail_on) else 0
    return _Outcome(exit_code, comparison_markdown(comparison, inputs.fail_on), has_news(comparison))


def _no_verdict(cause: str) -> _Outcome:
    annotate("error", cause, "hexdlt has no verdict")
    return _Outcome(2, no_verdict_markdown(cause))


def _footer(name: str, event: Event, runner: Runner) -> str:
    subject = "The repository" if name == "." else code(name)
    commit = f" at {event.pull_request.head.sha}" if event.pull_request else ""
    return f"<sub>{subject}{commit}. See the [run]({runner.run_url}).</sub>"


def _encodable(text: str) -> str:
    """Spells out any lone surrogate, which YAML allows in a title and UTF-8 does not."""
    return text.encode(errors="backslashreplace").decode()


def _comment(text: str, may_start: bool, name: str, pull_request: PullRequest, inputs: Inputs, runner: Runner) -> None:
    token, repository = Token("the input token", os.environ.get("INPUT_TOKEN", "")), runner.github_repository
    sticky = StickyComment(runner.github_api_url, token, repository, pull_request.number, name, inputs.author)
    if sticky.last_commit() != pull_request.head.sha:
        annotate("notice", "The pull request has a newer commit, so its comment is left to that commit's run.")
    elif comment := sticky.write(text, may_start):
        set_outputs(runner.github_output, {"comment-url": comment.html_url})
        if comment.user and comment.user.login.lower() != inputs.author.lower():
            annotate("warning", f"Set the input author to {comment.user.login}, or each run notifies everyone again.")


@contextmanager
def _failure_as_annotation(pull_request: PullRequest) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        # GitHub answers 403 to too many requests as well.
        is_refused = isinstance(error, ApiError) and error.status == 403 and "rate limit" not in str(error)
        if is_refused and pull_request.is_from_fork:
            annotate("notice", "A fork's token cannot write comments, so the result is only in the job's summary.")
        else:
            advice = " The job needs the permission pull-requests: write." * is_refused
            annotate("warning", f"The comment was not written, so see the job's summary. {error}{advice}")
