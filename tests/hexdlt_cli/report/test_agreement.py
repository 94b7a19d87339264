"""The page works out impact and recipes by itself. These tests hold it to what the commands answer."""

import pytest

from hexdlt.api.loading import TracedPaths
from hexdlt.model.graph import Kind
from hexdlt.queries.explain import computation
from hexdlt.queries.impact import impact
from hexdlt.queries.subjects import Subject
from tests.hexdlt_cli.report.conftest import report_of
from tests.support.cases import load_cases, set_up
from tests.support.mutations.generator import RAW, Generator
from tests.support.mutations.spelling import Style, files_of

pytestmark = pytest.mark.browser

ANSWERS = """subjects => subjects.map(([id, name]) => {
  const [node, column] = [nodesById.get(id), name ?? undefined];
  const [effects, recipe] = [effectsOf(node, column), recipeOf(node, column)];
  const listed = (one, effect) => one.columnNames.filter(name => effect.values.columns.has(name));
  const dependent = ([one, effect]) => [one.id, [effect.name, effect.rows, listed(one, effect)]];
  const clause = one => [one.how, one.column ?? null, one.steps.map(step => step.text)];
  return {
    downstream: Object.fromEntries(dependentsIn(effects).map(dependent)),
    unexplained: possiblyBuiltFrom([...effects.keys()]).map(one => one.title).sort(),
    sources: recipe.sources.map(one => one.node.id),
    hops: recipe.hops.map(hop => [hop.node.id, hop.rowsOnly, hop.clauses.map(clause)]),
  };
})"""


def answers(subject, index):
    found, recipe = impact(subject, index), computation(subject, index)
    return {
        "downstream": {one.id: [one.effect, one.rows, one.columns] for one in found.downstream},
        "unexplained": sorted(found.unexplained),
        "sources": [one.id for one in recipe.sources],
        "hops": [
            [hop.id, hop.rows_only, [[one.how, one.column, [step.text for step in one.steps]] for one in hop.clauses]]
            for hop in recipe.hops
        ],
    }


def assert_agreement(company, show):
    index = TracedPaths([company.folder / "hex", company.folder / "pipelines"], company.settings).index()
    nodes = [node for node in index.graph.nodes.values() if node.kind is not Kind.PROJECT]
    subjects = [Subject(node, name) for node in nodes for name in (None, *(one.name for one in node.columns))]

    in_page = show(report_of(company)).evaluate(ANSWERS, [[one.node.id, one.column] for one in subjects])

    for subject, answer in zip(subjects, in_page, strict=True):
        answer["unexplained"] = sorted(set(answer["unexplained"]))
        assert answer == answers(subject, index), (subject.node.id, subject.column)


@pytest.mark.parametrize("case", list(load_cases())[::8])
def test_on_the_cases(case, company, show):
    set_up(case, company)
    assert_agreement(company, show)


@pytest.mark.parametrize("seed", range(30))
def test_on_generated_pipelines_and_projects(seed, company, show):
    company.catalog({f"lake.raw.{table}": dict.fromkeys(columns, "BIGINT") for table, columns in RAW.items()})
    company.configure(databricks={"defaults": {"catalog": "lake", "schema": "gold"}})
    style = Style(False, "step", False, True, False)
    for path, text in files_of(Generator(seed).plan(), style, "py" if seed % 2 else "sql").items():
        company.write(f"pipelines/{path}", text)
    assert_agreement(company, show)
