"""`action.yml`, run step by step on a real checkout, against a GitHub on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.company import Company
from tests.support.exports import app_layout, metric, sql
from tests.support.github.api import NUMBER, PERSONAL_TOKEN, READ_ONLY_TOKEN, REPOSITORY, TOKEN, GitHubStandIn
from tests.support.github.repository import Repository
from tests.support.github.runner import ACTION, ROOT, installed_program, run_action

GOLD = """CREATE MATERIALIZED VIEW sales AS
SELECT store_id,
  amount * 2 AS net
FROM erp.sales.orders;
"""
MERGE = f"refs/pull/{NUMBER}/merge"
RENAME, FORMULA = ("AS net", "AS gross"), ("* 2", "* 100")


class PullRequest:
    """A repository with a pipeline and an app, and a branch on which the tests commit."""

    def __init__(self, folder, github):
        self.github, self.folder = github, folder
        self.company = Company(folder / "origin")
        self.company.bundle(gold=GOLD)
        self.app("SELECT net FROM main.gold.sales")
        self.origin = Repository(self.company.folder)
        self.base = self.origin.commit()
        self.origin.git("switch", "--create", "change")

    def app(self, query, **fields):
        cells = sql("q", query, "databricks") | fields, metric("takings", "q", "net")
        self.company.project("board", *cells, appLayout=app_layout("takings"))

    def push(self, old="", new="", file="pipelines/gold.sql"):
        self.company.write(file, GOLD.replace(old, new))
        self.github.head = self.origin.commit()
        self.origin.trial_merge(self.github.head, MERGE)

    def move_main(self):
        """Main gains a table and an app that reads it, both of which the branch lacks."""
        self.origin.git("switch", "main")
        self.company.bundle(gold=GOLD, marts="CREATE MATERIALIZED VIEW cities AS SELECT city FROM erp.sales.stores")
        self.company.project("map", sql("q", "SELECT city FROM main.marts.cities", "databricks"))
        moved = self.origin.commit()
        self.origin.git("switch", "change")
        return moved

    def event(self, source=REPOSITORY):
        base = {"sha": self.base, "repo": {"full_name": REPOSITORY}}
        head = {"sha": self.origin.git("rev-parse", "change"), "repo": source and {"full_name": source}}
        return {"pull_request": {"number": NUMBER, "base": base, "head": head}}

    def checkout(self, ref=MERGE, depth=1):
        return self.origin.checkout(ref, self.folder, depth)

    def run(self, inputs=(), checkout=None, event=None, token=TOKEN, environment=None):
        environment = environment or installed_program()
        workspace, event = (checkout or self.checkout()).folder, self.event() if event is None else event
        inputs = {"install": "false", **dict(inputs)}
        run = run_action(workspace, event, self.github.url, token, inputs, environment | {"no_proxy": "127.0.0.1"})
        assert not token or token not in run.log + run.summary
        assert "Traceback" not in run.log
        return run


@pytest.fixture
def pull(tmp_path):
    with GitHubStandIn() as github:
        yield PullRequest(tmp_path, github)


def counts(run):
    return run.exit_code, *(run.outputs[name] for name in ("result", "breaks", "affected"))


def marked(run):
    return [(one.level, one.file, one.line) for one in run.annotations]


BROKEN, ALTERED, UNHARMED = (1, "failed", "2", "0"), (0, "passed", "0", "3"), (0, "passed", "0", "0")


def test_one_comment_follows_the_pull_request(pull):
    pull.push("SELECT", "SELECT -- Nothing but a comment\n")
    run = pull.run()
    assert (counts(run), pull.github.comments, run.annotations) == (UNHARMED, [], [])

    pull.push(*RENAME)
    run = pull.run()
    (comment,) = pull.github.comments
    assert (counts(run), run.outputs["comment-url"]) == (BROKEN, comment["html_url"])
    assert "This change breaks 2 cells, 1 project." in comment["body"]
    assert pull.github.head in comment["body"]
    assert comment["body"].partition("\n")[2] == run.summary == Path(run.outputs["markdown-file"]).read_text()
    assert len(json.loads(Path(run.outputs["json-file"]).read_text())["breaks"]) == 2

    pull.push()
    assert counts(pull.run()) == UNHARMED
    assert (pull.github.comments, pull.github.writes()) == ([comment], ["POST", "PATCH"])
    assert "breaks nothing that is traced" in comment["body"]


@pytest.mark.parametrize(
    "inputs", [{}, {"folder": "pipelines", "paths": "hex\n\npipelines\n"}, {"folder": "pipelines", "paths": "hex"}]
)
def test_the_line_that_causes_a_break_and_the_line_that_breaks_are_marked(pull, inputs):
    pull.push(*RENAME)
    run = pull.run(inputs)
    query = (pull.company.folder / "hex/board.yaml").read_text().split("SELECT net")[0].count("\n") + 1
    assert marked(run) == [("error", "pipelines/gold.sql", 3), ("error", "hex/board.yaml", query)]
    assert "main.gold.sales.net to gross" in run.annotations[0].message


def test_lines_are_marked_by_their_path_from_the_top_of_the_repository(pull):
    pull.origin.git("switch", "main")
    (pull.company.folder / "data, 100%").mkdir()
    pull.origin.git("mv", "hex", "pipelines", "hexdlt.yaml", "catalog.json", "data, 100%")
    pull.base = pull.origin.commit()
    pull.origin.git("switch", "--force-create", "change")
    pull.push(*FORMULA, file="data, 100%/pipelines/gold.sql")
    run = pull.run({"working-directory": "data, 100%", "folder": "pipelines"})
    assert (counts(run), marked(run)) == (ALTERED, [("warning", "data, 100%/pipelines/gold.sql", 3)])
    assert re.search(r"- gold.sql:3  amount \* 2\n *\+ gold.sql:3  amount \* 100\n", run.annotations[0].message)


def test_a_deleted_pipeline_is_told_with_no_line(pull):
    shutil.rmtree(pull.company.folder / "pipelines")
    pull.github.head = pull.origin.commit()
    pull.origin.trial_merge("change", MERGE)
    run = pull.run({"folder": "pipelines"})
    assert (counts(run), marked(run)[0]) == (BROKEN, ("error", None, None))


def test_marks_for_which_github_has_no_room_are_counted(pull):
    def columns(shift):
        return ",\n".join(f"amount * {n + shift} AS c{n}" for n in range(13))

    pull.origin.git("switch", "main")
    pull.company.write("pipelines/gold.sql", GOLD.replace("store_id", columns(2)))
    pull.base = pull.origin.commit()
    pull.origin.git("switch", "--force-create", "change")
    pull.push("store_id", columns(50))
    run = pull.run()
    assert len({one.line for one in run.annotations if one.level == "warning"}) == 10
    assert "no room to mark 3 more places" in run.said("notice")


def test_fail_on_and_the_other_switches(pull):
    pull.push(*FORMULA)
    run = pull.run({"fail-on": "unchecked, affected", "annotate": "false", "comment": "never"})
    assert (counts(run), run.annotations, pull.github.requests) == ((1, "failed", "0", "3"), [], [])
    assert "The check fails because numbers change" in run.summary
    pull.push()
    for inputs in ({}, {"name": "second"}, {"folder": "pipelines"}, {"folder": "./pipelines/"}):
        pull.run({"comment": "always", **inputs})
    assert len(pull.github.comments) == 3


@pytest.mark.parametrize(("ref", "depth"), [(MERGE, 1), (MERGE, 0), ("change", 1), ("change", 0)])
def test_what_main_has_gained_since_is_not_part_of_the_change(pull, ref, depth):
    moved = pull.move_main()
    if ref != MERGE:
        # The event of a trial merge can lag behind main.
        pull.base = moved
    pull.push(*FORMULA)
    checkout = pull.checkout(ref, depth)
    run = pull.run(checkout=checkout)
    changes = json.loads(Path(run.outputs["json-file"]).read_text())["changes"]
    assert (counts(run), [one["change"] for one in changes]) == (ALTERED, ["recomputed"])
    assert checkout.git("status", "--porcelain", "--ignored") == ""
    assert depth or checkout.git("rev-parse", "--is-shallow-repository") == "false"


@pytest.mark.parametrize("kind", ["push", "new branch", "merge group", "named base"])
def test_other_events_get_a_verdict_and_no_comment(pull, kind):
    pull.push(*RENAME)
    pull.origin.commit()
    event = {
        "push": {"before": pull.base},
        "new branch": {"before": "0" * 40, "repository": {"full_name": REPOSITORY, "default_branch": "main"}},
        "merge group": {"merge_group": {"base_sha": pull.base}},
        "named base": {"schedule": "0 6 * * *"},
    }[kind]
    run = pull.run({"base": "origin/main"} if kind == "named base" else {}, pull.checkout("change"), event)
    assert (counts(run), pull.github.requests, "**Breaks:** `Takings`" in run.summary) == (BROKEN, [], True)


@pytest.mark.parametrize("source", ["stranger/data", None])
def test_a_fork_gets_the_verdict_the_marks_and_the_summary(pull, source):
    pull.push(*RENAME)
    run = pull.run(event=pull.event(source), token=READ_ONLY_TOKEN)
    assert (counts(run), pull.github.comments, run.said("warning")) == (BROKEN, [], "")
    assert ("error", "pipelines/gold.sql", 3) in marked(run)
    assert "A fork's token cannot write comments" in run.said("notice")
    assert "**Breaks:** `Takings`" in run.summary


@pytest.mark.parametrize(
    ("token", "advice"),
    [
        (READ_ONLY_TOKEN, "needs the permission pull-requests: write"),
        ("ghs_expired", "Check the input token"),
        ("", "Set the input token"),
        (PERSONAL_TOKEN, "Set the input author to ada"),
    ],
)
def test_trouble_with_the_token_is_a_warning_that_leaves_the_verdict(pull, token, advice):
    pull.push(*FORMULA)
    run = pull.run(token=token)
    assert (counts(run), advice in run.said("warning")) == (ALTERED, True)


def test_a_slow_run_leaves_the_comment_of_a_newer_commit(pull):
    pull.push(*RENAME)
    checkout, event = pull.checkout(), pull.event()
    pull.push(*FORMULA)
    pull.run()
    run = pull.run(checkout=checkout, event=event)
    assert (counts(run), pull.github.writes(), "newer commit" in run.said("notice")) == (BROKEN, ["POST"], True)


def test_no_verdict_replaces_the_verdict_on_an_earlier_commit(pull):
    pull.push(*FORMULA)
    pull.run()
    pull.company.write("pipelines/databricks.yml", "resources: [")
    pull.push(*FORMULA)
    run = pull.run()
    (body,) = pull.github.bodies()
    assert counts(run) == (2, "error", "", "")
    assert ("could not be checked" in body, "databricks.yml" in body, "alters" in body) == (True, True, False)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"fail-on": "everything"}, "The input fail-on cannot be 'everything'"),
        ({"comment": "yes"}, "The input comment cannot be 'yes'"),
        ({"folder": "pipelnes"}, "pipelnes"),
        ({"paths": "$(touch made)"}, "$(touch made)"),
        ({"config": "none.yaml"}, "none.yaml"),
        ({"base": "nowhere"}, "nowhere could not be fetched"),
    ],
)
def test_a_bad_input_is_named(pull, inputs, cause):
    pull.push()
    run = pull.run(inputs)
    assert (run.exit_code, run.outputs["result"], cause in run.said("error")) == (2, "error", True)


def test_a_checkout_that_cannot_show_the_change_is_no_verdict(pull):
    pull.push(*RENAME)
    unreachable, absent = pull.checkout(), pull.checkout()
    unreachable.git("remote", "set-url", "origin", (pull.folder / "gone").as_uri())
    shutil.rmtree(absent.folder / ".git")
    for arguments, advice in (
        # This is what pull_request_target checks out.
        ({"checkout": pull.checkout("main")}, "neither the pull request's last commit nor its merge"),
        ({"checkout": unreachable}, "fetch-depth: 0"),
        ({"checkout": absent}, "Run actions/checkout first"),
        ({"event": {}}, "Set the input base"),
    ):
        run = pull.run(**arguments)
        assert (run.exit_code, advice in run.said("error")) == (2, True)


def test_a_title_is_no_command_to_the_runner(pull):
    pull.app("SELECT net FROM main.gold.sales", cellLabel=(label := "::notice::a,line=1 ##[notice]b\n::notice::%0A"))
    pull.push(*RENAME)
    run = pull.run()
    assert "##[notice]b" in run.log
    assert {one.level for one in run.annotations} == {"error"}
    assert f"{label} breaks" in [one.title for one in run.annotations]


def test_too_many_requests_are_not_taken_for_a_missing_permission(pull):
    pull.push(*FORMULA)
    pull.github.is_rate_limited = True
    warning = pull.run().said("warning")
    assert ("secondary rate limit" in warning, "permission" in warning) == (True, False)


def test_with_no_paths_the_readers_are_those_of_the_store(pull):
    pull.push(*RENAME)
    checkout = pull.checkout()
    pull.origin.git("switch", "main")
    pull.company.sync()
    shutil.copytree(pull.company.folder / ".hexdlt", checkout.folder / ".hexdlt")
    shutil.rmtree(checkout.folder / "hex")
    run = pull.run({"folder": "pipelines", "paths": ""}, checkout)
    assert (counts(run), marked(run)) == (BROKEN, [("error", "pipelines/gold.sql", 3)])


@pytest.mark.installed
def test_the_action_installs_itself(pull):
    pull.push(*RENAME)
    outside = [one for one in os.environ["PATH"].split(os.pathsep) if not Path(one, "hexdlt").exists()]
    environment = os.environ | {"PATH": os.pathsep.join(outside), "PYTHONPATH": ""}
    run = pull.run({"install": "true", "python": sys.executable}, environment=environment)
    assert (counts(run), len(pull.github.comments)) == (BROKEN, 1), run.log


def test_the_manual_lists_every_input_and_output():
    listed = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\| (.*?) \|", (ROOT / "docs/ci.md").read_text(), re.M)))
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(listed)


def lint(folder, workflow):
    shutil.copy(ROOT / "action.yml", folder)
    (file := folder / ".github/workflows/check.yml").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(workflow)
    Repository(folder)
    assert shutil.which("shellcheck"), "Without shellcheck, actionlint passes over the scripts."
    done = subprocess.run(["actionlint", "-no-color"], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.actionlint
def test_the_manuals_workflows_pass_actionlint(tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    workflows = [re.sub(r"uses: OWNER/hexdlt@\S+", "uses: ./", one) for one in blocks if "\njobs:" in one]
    assert {lint(tmp_path, one) for one in workflows} == {(0, "")}
    assert 'input "fodler" is not defined' in lint(tmp_path, workflows[0].replace("folder:", "fodler:"))[1]


@pytest.mark.actionlint
def test_the_actions_own_steps_pass_actionlint(tmp_path):
    """actionlint reads only the inputs and outputs of an action, so its steps are given to it as a workflow."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: one["value"] for name, one in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, width=1000)
    assert lint(tmp_path, workflow) == (0, "")
    assert '"fodler" is not defined' in lint(tmp_path, workflow.replace("inputs.folder", "inputs.fodler"))[1]
