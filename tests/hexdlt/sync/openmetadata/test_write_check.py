"""`hexdlt doctor --write`."""

import copy
import itertools
import re

import pytest

from hexdlt.clients.openmetadata.openmetadata_api import OpenMetadataClient
from hexdlt.sync.openmetadata.publisher import Publisher
from tests.support.exports import sql
from tests.support.openmetadata.schema import parts_of
from tests.support.openmetadata.stand_in import BOT, EVERY_MODE, mode_id


def held(server):
    tags = {name: labels for name, labels in server.entities.tags.items() if labels}
    entities = {
        name: server.entities.shown(one) for group in server.entities.by_name.values() for name, one in group.items()
    }
    return copy.deepcopy((entities, server.lineage.edges, [*filter(None, server.runs.values())], tags))


@pytest.fixture
def doctor(company, curator, orders, server):
    """Runs it on a server that holds a publication. Returns the exit code and the lines that are not ok."""
    company.project("p", sql("load", "SELECT amount FROM orders", "snowflake"))
    company.bundle(p="CREATE VIEW v AS SELECT 1 AS x")
    company.publish()

    def run(cleans_up=True):
        before, stored = held(server), company.state_bytes()
        server.requests.clear()
        result = company.run("doctor", "--write")
        assert ("all that was made is gone" in result.stdout) is cleans_up
        if cleans_up:
            assert held(server) == before
        assert company.state_bytes() == stored
        return result.exit_code, re.findall(r"(?m)^(?:FAILED|warning) +Write: .*", result.stdout)

    return run


@pytest.mark.parametrize("place", EVERY_MODE, ids=mode_id, indirect=True)
def test_it_passes_and_leaves_the_server_as_it_was(doctor, server, request):
    code, lines = doctor()
    is_bot = request.node.callspec.params["place"][1] == BOT
    assert (code, [line.partition(". ")[0] for line in lines]) == (
        0,
        ["warning Write: change a label: The token may not"] * is_bot,
    )
    written = {one.path.split("/")[3] for one in server.writes()}
    assert written >= {"dashboard", "dashboards", "charts", "pipelines", "lineage"}


def test_it_writes_only_when_asked(company, curator, server):
    assert company.run("doctor").exit_code == 0
    assert server.writes() == []
    company.configure(openmetadata={"url": None})
    result = company.run("doctor", "--write")
    assert (result.exit_code, "Set openmetadata.url" in result.stderr) == (2, True)


@pytest.mark.faults
@pytest.mark.parametrize("place", [("1.13", BOT)], ids=mode_id, indirect=True)
def test_it_cleans_up_whichever_write_fails(doctor, server):
    doctor()
    count = next(at for at, one in enumerate(server.writes()) if one.path.endswith("pipelines/restore"))
    for failing, how in zip(range(1, count + 1), itertools.cycle([409, "cut", "page"])):
        first = []

        def is_hit(request, failing=failing, first=first):
            """That write, however often it is sent."""
            first += [request[:4]] * (not first and len(server.writes()) == failing)
            return request[:4] in first and request.query.get("hardDelete") != "true"

        server.faults.clear()
        server.fail("", how, when=is_hit)
        code, _ = doctor()
        assert code == (first[0][2].get("hardDelete") != "true")


def test_it_cleans_up_after_ctrl_c(doctor, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Publisher, "_write_runs", interrupt)
    assert doctor()[0] == 1


def test_ctrl_c_during_the_clean_up_names_what_is_left(doctor, server, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(OpenMetadataClient, "delete_run", interrupt)
    code, lines = doctor(cleans_up=False)
    left = {name for group in server.entities.by_name.values() for name in group if "hexdlt_doctor" in name}
    assert code == 1
    assert set() < left <= set(re.findall(r"if it is there: \w+ (\S+)\. ", "\n".join(lines)))


def test_models_are_not_tried_if_none_is_published(doctor, company, server):
    company.configure(openmetadata={"data_models": False})
    server.fail("/datamodels", 403, when=lambda request: request.method == "PUT")
    assert doctor() == (0, [])


def test_a_token_that_may_only_publish(doctor, server, curator):
    for path in ("Services", "/classifications"):
        server.fail(path, 403, when=lambda request: request.method == "PUT")
    code, lines = doctor()
    assert code == 0
    assert f"create a dashboard service: The token may not. The samples go in {curator.hex}" in lines[0]
    assert "Edges of tables go untried" in lines[2]


def test_a_token_that_may_not_write_lineage(doctor, server):
    server.fail("/lineage", 403)
    code, lines = doctor()
    assert (code, len(lines)) == (1, 2)
    assert "publish a project: The token may not. OpenMetadata (PUT /lineage) answered 403" in lines[0]


def test_a_token_that_may_not_delete_is_told_what_is_left(doctor, server):
    server.fail("", 403, when=lambda request: request.method == "DELETE")
    code, lines = doctor(cleans_up=False)
    left = [name for group in server.entities.by_name.values() for name in group if "hexdlt_doctor" in name]
    assert (code, len(left)) == (1, 2)
    assert sorted(re.findall(r"if it is there: \w+ (\S+)\. ", "\n".join(lines))) == sorted(left)


def test_a_server_that_does_not_keep_curation_fails(doctor, server):
    def erase_descriptions(request):
        for model in server.entities.by_name["dashboard/datamodels"].values():
            for column in parts_of(model):
                column.pop("description", None) if column["name"] == "AMOUNT" and "doctor" in model["name"] else None

    server.after_write = erase_descriptions
    code, lines = doctor()
    assert code == 1
    assert re.search("retype and drop columns: .*description 'Checked by a person.' of .* is lost", lines[0])
