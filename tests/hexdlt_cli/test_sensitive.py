import json

import pytest

from tests.support.exports import app_layout, export, metric, no_code, python, sql

TABLES = {
    "crm.raw.people": {"id": "INT", "email": "STRING", "town": "STRING", "handle": "STRING"},
    "crm.raw.events": {"id": "INT", "body": "STRING", "who": "STRUCT<email: STRING, age: INT>"},
    "crm.raw.orders": {"id": "INT", "buyers": "ARRAY<STRUCT<email: STRING, age: INT>>"},
    "crm.raw.unlisted": {"id": "INT", "*": None},
}


@pytest.fixture
def crm(company):
    company.catalog(TABLES)
    company.configure(sensitive={"columns": {"address": ["*email*"]}})
    return company


def ask(crm, *options):
    return crm.run("sensitive", crm.folder / "hex", crm.folder / "pipelines", *options)


def answer(crm):
    result = ask(crm, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def show(crm, query, pipeline=None):
    if pipeline:
        crm.bundle(gold=pipeline)
    crm.project("app", sql("shown", query, "databricks"), appLayout=app_layout("shown"))
    return answer(crm)


def forms(found):
    return {one["column"]: one["form"] for one in found["cells"] if one["in_app"]}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT email AS contact, town FROM crm.raw.people", {"contact": "as_is"}),
        ("SELECT * FROM crm.raw.people", {"email": "as_is"}),
        ("SELECT lower(email) AS x FROM crm.raw.people", {"x": "transformed"}),
        ("SELECT MAX(email) AS x FROM crm.raw.people", {"x": "aggregated"}),
        ("SELECT COUNT(DISTINCT email) AS x FROM crm.raw.people", {"x": "masked"}),
        ("SELECT sha2(email, 256) AS x FROM crm.raw.people", {"x": "masked"}),
        ("SELECT concat(md5(email), email) AS x FROM crm.raw.people", {"x": "transformed"}),
        ("SELECT IF(email LIKE '%.org', 1, 0) AS x FROM crm.raw.people", {"x": "filtered"}),
        ("SELECT town FROM crm.raw.people WHERE email LIKE '%.org'", {None: "filtered"}),
        ("SELECT email FROM crm.raw.people WHERE email LIKE '%.org'", {"email": "as_is"}),
        ("SELECT town FROM crm.raw.people", {}),
        ("SELECT who FROM crm.raw.events", {"who.email": "as_is"}),
        ("SELECT who.age FROM crm.raw.events WHERE who.age > 1", {}),
        ("SELECT to_json(who) AS x FROM crm.raw.events", {"x": "transformed"}),
        ("SELECT buyers FROM crm.raw.orders", {"buyers.email": "as_is"}),
        ("SELECT buyers[0].email AS x FROM crm.raw.orders", {"x": "transformed"}),
        ("SELECT body:email AS x, body:page AS y FROM crm.raw.events", {"x": "as_is"}),
        ("SELECT email FROM crm.raw.unlisted, crm.raw.unknown", {"email": "as_is"}),
        ("SELECT COUNT(*) AS emails FROM crm.raw.people", {}),
    ],
)
def test_the_form_in_which_an_app_shows_it(crm, query, wanted):
    assert forms(show(crm, query)) == wanted
    is_unmasked = not {"masked", "filtered"}.issuperset(wanted.values())
    assert (ask(crm).exit_code, ask(crm, "--strict").exit_code) == (0, is_unmasked)


def test_it_is_followed_through_renames_structs_and_write_backs(crm):
    crm.bundle(gold="CREATE MATERIALIZED VIEW cards AS SELECT struct(email AS to, town) AS card FROM crm.raw.people;")
    written = {"dataframeName": "picked", "dataConnectionId": "databricks", "tableName": "list"}
    crm.project(
        "export",
        sql("picked", "SELECT card.to AS recipient, card.town FROM main.gold.cards", "databricks"),
        no_code("WRITEBACK", "send", **written, schemaName="mail", databaseName="main"),
    )

    found = show(crm, "SELECT recipient AS who, town FROM main.mail.list")

    [cell] = [one for one in found["cells"] if one["in_app"]]
    assert cell["path"][:3] == ["crm.raw.people.email", "main.gold.cards.card.to", "picked.recipient"]
    assert cell["path"][-2:] == ["main.mail.list.recipient", "shown.who"]
    assert [(one["title"], one["shown"]) for one in found["apps"]] == [("App", ["shown"]), ("Export", [])]


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("sha2(email, 256)", {"masked"}),
        ("email", {"as_is"}),
        ("coalesce(sha2(email, 256), handle)", {"masked", "as_is"}),
        ("upper(handle)", {"as_is"}),
        ("md5(handle)", set()),
        ("IF(email IS NULL, 0, 1)", {"filtered"}),
    ],
)
def test_a_column_is_judged_by_what_it_is_made_from_and_not_by_its_name_alone(crm, formula, wanted):
    pipeline = f"CREATE MATERIALIZED VIEW users AS SELECT {formula} AS email_key FROM crm.raw.people;"

    assert {one["form"] for one in show(crm, "SELECT email_key FROM main.gold.users", pipeline)["cells"]} == wanted


@pytest.mark.parametrize(
    ("made", "query", "wanted"),
    [
        ("handle AS email FROM crm.raw.people", "SELECT handle FROM crm.raw.people", {"handle": "as_is"}),
        ("body:mail AS email FROM crm.raw.events", "SELECT body FROM crm.raw.events", {"body.mail": "as_is"}),
        ("body:mail AS email FROM crm.raw.events", "SELECT body:page AS page FROM crm.raw.events", {}),
        ("upper(handle) AS email FROM crm.raw.people", "SELECT handle FROM crm.raw.people", {}),
    ],
)
def test_what_a_personal_column_is_copied_from_is_personal_too(crm, made, query, wanted):
    assert forms(show(crm, query, f"CREATE MATERIALIZED VIEW users AS SELECT {made};")) == wanted


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE crm.raw.people SET email = md5(handle) WHERE id < 0;",
        "INSERT INTO crm.raw.people SELECT * FROM crm.raw.people;",
    ],
)
def test_a_table_that_is_written_from_itself_stays_personal(crm, script):
    crm.write("pipelines/upkeep.sql", script)

    assert forms(show(crm, "SELECT email FROM crm.raw.people")) == {"email": "as_is"}


def test_only_the_app_counts_as_shown(crm):
    crm.project(
        "app",
        sql("people", "SELECT email, id FROM crm.raw.people WHERE email <> ''", "databricks"),
        metric("highest", "people", "id"),
        appLayout=app_layout("highest"),
    )

    cells = [(one["title"], one["form"], one["in_app"]) for one in answer(crm)["cells"]]
    assert cells == [("Highest", "filtered", True), ("people", "as_is", False)]
    result = ask(crm, "--strict")
    assert result.exit_code == 0
    assert "its rows: address, only filtered on" in result.stdout


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (sql("shown", "SELECT * FROM crm.raw.unlisted", "databricks"), "not all known"),
        (sql("shown", "SELECT email FROM WHERE", "databricks"), "not all known"),
        (sql("shown", "SELECT to_json(struct(*)) AS x FROM crm.raw.unlisted", "databricks"), "not known"),
        (no_code("COMPONENT_IMPORT", "shown", component={"id": "lost"}), "lost is not available"),
        (python("shown", "people[people.email +"), "does not parse"),
        (python("shown", "import maps\nmaps.draw(people)"), None),
        (python("shown", "import os\npeople[os.environ['COLUMN']]"), None),
    ],
)
def test_what_is_not_traced_is_no_all_clear(crm, cell, reason):
    people = sql("people", "SELECT * FROM crm.raw.people", "databricks")
    crm.project("app", people, cell, appLayout=app_layout("shown"))

    found = answer(crm)

    assert found["unchecked"] or found["apps"][0]["shown"]
    assert reason is None or reason in found["unchecked"][0]["reason"]


def dropdown(**options):
    return {"cellType": "INPUT", "cellId": "shown", "config": {"name": "who", "options": {"valueOptions": options}}}


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        (python("shown", "people.pivot_table(index='town', columns='email', values='id')"), {"*": "as_is"}),
        (python("shown", "people.pivot_table('email', 'town', 'id', aggfunc='max')"), {"*": "aggregated"}),
        (python("shown", "people.pivot_table('id', 'town', 'email')[['a']]"), {"a": "filtered"}),
        (python("shown", "import pandas as pd\npd.get_dummies(people.email)"), {"*": "transformed"}),
        (sql("shown", "PIVOT (SELECT id, email FROM people) ON email USING SUM(id), MAX(id)"), {"*": "as_is"}),
        (sql("shown", "PIVOT (SELECT id, md5(email) AS h FROM people) ON h USING SUM(id)"), {"*": "masked"}),
        (sql("shown", "SELECT * FROM wide"), {"*": "as_is"}),
        (no_code("TABLE_DISPLAY", "shown", dataFrameVariableName="sums"), {"*": "as_is"}),
        (dropdown(dfName="people", columnName="email"), {"*": "as_is"}),
        (dropdown(variableName="addresses"), {"*": "as_is"}),
        (dropdown(dfName="people", columnName="town"), {}),
    ],
)
def test_headings_and_options_show_it_though_they_are_no_columns(crm, cell, wanted):
    people = sql("people", "SELECT * FROM crm.raw.people", "databricks")
    made = python("made", "addresses = people.email.tolist()\nwide = people.pivot_table('id', 'town', 'email')")
    sums = python("sums", "sums = people.groupby('email')[['id']].sum()")
    crm.project("app", people, made, sums, cell, appLayout=app_layout("shown"))
    crm.publish()

    assert forms(answer(crm)) == forms(json.loads(crm.run("sensitive", "--format", "json").stdout)) == wanted


@pytest.mark.parametrize(("laid_out", "shown"), [("bring", ["people"]), ("people", ["people"]), ("towns", None)])
def test_an_app_shows_the_cells_of_a_component_that_it_lays_out(crm, laid_out, shown):
    cells = [
        sql("people", "SELECT email FROM crm.raw.people", "databricks"),
        sql("towns", "SELECT town FROM crm.raw.people", "databricks"),
    ]
    crm.write("hex/basics.yaml", export("basics", cells, kind="COMPONENT"))
    crm.project("app", no_code("COMPONENT_IMPORT", "bring", component={"id": "basics"}), appLayout=app_layout(laid_out))
    crm.publish()

    assert {one["id"]: one["shown"] for one in answer(crm)["apps"]}.get("app") == shown
    assert ask(crm, "--strict").exit_code == crm.run("sensitive", "--strict").exit_code == bool(shown)


def test_decrypting_takes_the_mask_off(crm):
    pipeline = (
        "CREATE MATERIALIZED VIEW vault AS SELECT aes_encrypt(email, secret('a', 'b')) AS box FROM crm.raw.people;"
    )
    plain = "aes_decrypt(box, secret('a', 'b'))"

    found = show(crm, f"SELECT box, {plain} AS plain, md5({plain}) AS hashed FROM main.gold.vault", pipeline)

    assert forms(found) == {"box": "masked", "plain": "transformed", "hashed": "masked"}


def test_a_star_shows_what_only_another_reader_reveals(crm):
    crm.project("other", sql("mail", "SELECT email FROM crm.raw.unlisted", "databricks"))

    assert forms(show(crm, "SELECT * FROM crm.raw.unlisted")) == {"email": "as_is"}


def test_it_may_start_in_a_dataframe_that_unseen_code_makes(crm):
    fetched = python("fetch", "import mailer\nlist = mailer.members()")
    crm.project("app", fetched, sql("shown", "SELECT email AS x FROM list"), appLayout=app_layout("shown"))

    assert forms(answer(crm)) == {"x": "as_is"}


def test_a_pattern_that_matches_nothing_is_named(crm):
    crm.configure(sensitive={"columns": {"address": ["people.emial", "people.town"]}})

    assert show(crm, "SELECT email FROM crm.raw.people")["unmatched"] == ["people.emial"]
    assert "The pattern people.emial matches no known column." in ask(crm).stdout


def test_it_gives_no_verdict_if_nothing_says_what_is_personal(crm):
    show(crm, "SELECT email FROM crm.raw.people")
    crm.configure()

    result = ask(crm, "--strict")

    assert result.exit_code == 2
    assert "sensitive: {columns:" in result.stderr


def test_the_store_gives_the_same_answer(crm):
    traced = show(crm, "SELECT who, lower(who.email) AS mail FROM crm.raw.events")
    crm.publish()

    stored = json.loads(crm.run("sensitive", "--format", "json").stdout)

    assert [(one["path"], one["form"]) for one in stored["cells"]] == [
        (one["path"], one["form"]) for one in traced["cells"]
    ]
    assert len(stored["cells"]) == 2
