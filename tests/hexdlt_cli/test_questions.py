import json

from tests.support.exports import no_code, python, sql


def effects(answer):
    return {entry["title"]: entry["effect"] for entry in answer["downstream"]}


def test_impact_tells_values_from_filters_and_from_what_is_not_known(ask):
    doubtful = {"everything": "values", "scored": "maybe", "risk": "maybe"}
    amount = ask("impact", "ORDERS.Amount")
    assert effects(amount) == {"main.gold.sales": "values", "paid": "values", "Takings": "values"} | doubtful
    assert [(app["title"], app["shown"]) for app in amount["apps"]] == [("Board", ["Takings"])]
    assert [one["title"] for one in amount["downstream"] if one["uncertain"]] == ["scored", "risk"]
    assert effects(ask("impact", "gold.sales.status")) == {"paid": "breaks", "Takings": "rows"} | doubtful
    assert "filter or join breaks: main.gold.sales.status" in ask("impact", "sales.status", form="text")


def test_origin_of_a_number(ask):
    upstream = {one["title"]: (one["columns"], one["uses"]) for one in ask("origin", "board/takings.net")["upstream"]}
    assert upstream == {
        "paid": (["net"], []),
        "main.gold.sales": (["net"], ["status"]),
        "erp.sales.orders": (["amount"], ["status"]),
    }


def test_names_that_miss_or_could_mean_two_things(ask, shop):
    shop.project("other", sql("paid", "SELECT 1 AS one", "databricks"))
    assert "Did you mean erp.sales.orders.amount?" in ask("impact", "ordrs.amount", exit_code=2)
    assert "Did you mean amount?" in ask("impact", "orders.amont", exit_code=2)
    assert "Board/paid\n  Other/paid" in ask("origin", "paid", exit_code=2)
    assert ask("origin", "paid.one")["subject"]["made_in"] == "Other"


def test_a_listed_column_beats_a_guess_and_a_label_does_not_hide_a_table(ask, shop):
    opaque = python("py", "import vendor\ngold = vendor.load()")
    shop.project("other", opaque, sql("q", "SELECT a FROM gold"), sql("orders", "SELECT 1 AS amount", "databricks"))
    assert ask("impact", "gold.sales.net")["subject"]["title"] == "main.gold.sales"
    assert "main.gold.sales has no column nett. Did you mean net?" in ask("impact", "gold.sales.nett", exit_code=2)
    choices = ask("impact", "orders.amount", exit_code=2).splitlines()[1:]
    assert choices == ["  erp.sales.orders.amount", "  Other/orders.amount"]
    assert [ask("impact", one.strip())["subject"]["kind"] for one in choices] == ["table", "cell"]


def test_a_column_that_is_not_listed_gets_no_all_clear(ask, shop):
    shop.project("other", sql("q", "SELECT cost FROM erp.lost.tickets", "databricks"))
    for command in ("impact", "origin"):
        text = ask(command, "tickets.cots", form="text")
        assert "erp.lost.tickets.cots  unknown table" in text
        assert "The column cots is not listed" in text
        assert "Did you mean cost?" in text
        assert "Nothing that is traced depends" not in text
    assert ask("impact", "tickets.cost")["subject"]["listed"]


def test_a_labelled_cell_is_found_by_its_variable(ask, shop):
    shop.project("other", sql("q", "SELECT 1 AS plan", "databricks", result="At_Risk") | {"cellLabel": "Leaving"})
    for name in ("at_risk.plan", "other/at_risk"):
        assert ask("impact", name)["subject"]["title"] == "Leaving"


def test_what_is_not_a_name_is_told_what_it_is(ask):
    expected = {
        "Net": "is a column. Give it with its dataset, such as:\n  main.gold.sales.net\n",
        "Shop.Gold": "is a pipeline. Give one of its datasets.\n  main.gold.sales\n",
        "nowhere": "Only what a project or a pipeline reads or makes is known",
        "orders.": "ends in a dot",
        "": "Give the name of a table",
    }
    for name, message in expected.items():
        assert message in ask("impact", name, exit_code=2)


def test_every_choice_is_one_line_and_can_be_typed(ask, shop):
    cell = sql("q", "SELECT 1 AS one", "databricks") | {"cellLabel": "Board"}
    shop.project("two", cell, meta={"projectId": "two", "title": "Two\nlines", "hexType": "PROJECT"})
    choices = ask("impact", "board", exit_code=2).splitlines()[1:]
    assert choices == ["  project:board  (Board)", "  cell:two/q  (Two\\nlines/Board)"]
    assert [ask("impact", one.split()[0])["subject"]["kind"] for one in choices] == ["project", "cell"]


def test_origin_of_a_project_is_that_of_its_cells(ask):
    upstream = {one["title"]: one["columns"] for one in ask("origin", "Board")["upstream"]}
    assert upstream["erp.sales.orders"] == ["order_id", "store_id", "status", "amount"]


def test_a_component_is_not_said_to_have_an_app(ask, shop):
    cell = sql("q", "SELECT city FROM erp.sales.stores", "databricks")
    shop.project("basics", cell, kind="COMPONENT")
    assert "its app" not in ask("impact", "stores.city", form="text")


def test_findings_are_grouped_and_ranked_by_cost(ask, shop):
    cells = [sql(name, "SELECT a, b FROM erp.lost.rates", "databricks") for name in "xy"]
    shop.project("other", *cells, sql("z", "SELECT a, 1 AS one FROM x"))
    answer = ask("findings")
    ranked = [(one["code"], one["columns"], len(one["places"])) for one in answer["causes"]]
    assert ranked == [("unknown-table", 5, 2), ("unknown-columns", 3, 1)]
    assert all(one["fix"] for one in answer["causes"])
    shares = {one["title"]: (one["traced"], one["columns"]) for one in answer["coverage"]}
    assert shares == {"Other": (1, 6), "Board": (7, 10), "shop.gold": (4, 4)}
    assert "costs 5 columns" in ask("findings", form="text")


def test_cycles_end_and_escape_codes_stay_text(ask, shop):
    save = no_code(
        "WRITEBACK",
        "w",
        dataframeName="again",
        dataConnectionId="databricks",
        databaseName="erp",
        schemaName="sales",
        tableName="stores",
        overwrite=False,
    )
    again = sql("again", "SELECT store_id, city FROM erp.sales.stores", "databricks") | {"cellLabel": "\x1b[2Jred\n"}
    shop.project("loop", again, save)
    for command in ("impact", "origin"):
        text = ask(command, "stores.city", form="text")
        assert text.count("\\x1b[2Jred\\n") == 1
        assert "\x1b" not in text


def test_a_workspace_gives_owner_link_and_whether_the_app_is_published(company, hex_api):
    hex_api.edit(
        "draft", sql("q", "SELECT amount FROM orders", "warehouse"), publish=False, owner={"email": "a@example.com"}
    )
    company.sync()
    [app] = json.loads(company.run("impact", "orders", "--format", "json").stdout)["apps"]
    assert (app["owner"], app["link"], app["published"]) == (
        "a@example.com",
        f"{hex_api.url}/spokewise/hex/draft",
        False,
    )
    [event] = map(json.loads, company.run("export", "--format", "openlineage").stdout.splitlines())
    for facets in (event["job"]["facets"], event["outputs"][0]["facets"]):
        assert facets["documentation"]["description"] == f"q: SQL cell in the Hex project Draft. {app['link']}"
        assert facets["ownership"]["owners"] == [{"name": "user:a@example.com"}]


def test_an_emoji_written_as_two_escapes_and_a_name_in_backticks(shop):
    shop.write("hex/smile.yaml", 'schemaVersion: 3\nmeta: {projectId: smile, title: "Sales \\ud83d\\ude00"}\ncells: []')
    assert shop.run("impact", "Sales \U0001f600", shop.folder / "hex").exit_code == 0
    assert "paid" in shop.run("impact", "`gold`.`sales`.`net`", shop.folder / "hex", shop.folder / "pipelines").stdout


def test_an_export_that_cannot_be_read_counts_once(shop):
    shop.sync()
    shop.write("hex/board.yaml", "schemaVersion: 3\nmeta: {projectId: board}\ncells: [")
    assert "1 unreadable-file" in shop.run("sync").stdout
