"""The comment and the terminal output of `diff`. The comment is read back with a CommonMark parser."""

import json
import re
from dataclasses import replace
from itertools import permutations

import pytest
from markdown_it import MarkdownIt

import hexdlt
from hexdlt.exporters.markdown import comparison_markdown
from tests.support.exports import app_layout, export, metric, no_code, sql

GITHUB_LIMIT = 65_536
SALES = """CREATE MATERIALIZED VIEW sales AS
SELECT store_id,
  SUM(amount) AS net,
  COUNT(*) AS orders,
  MAX(status) AS status
FROM erp.sales.orders
WHERE amount > 0
GROUP BY store_id;
"""


def showing(column, table="sales"):
    """The cells of a project whose app shows one column."""
    return sql("q", f"SELECT {column} FROM main.gold.{table}", "databricks"), metric("shown", "q", column)


def app(company, name, column, table="sales"):
    company.project(name, *showing(column, table), appLayout=app_layout("shown"))


def folders(company, old, new):
    for name, source in (("old", old), ("new", new)):
        company.write(f"{name}/gold.sql", source)
    company.configure(databricks={"defaults": {"catalog": "main", "schema": "gold"}})
    return company.folder / "old", company.folder / "new"


def told(company, old, new, *options, form="markdown"):
    readers = {one.parent for one in company.folder.glob("hex/*")}
    result = company.run("diff", *folders(company, old, new), *readers, "--format", form, *options)
    assert result.exit_code < 2, result.output
    return result.stdout


def view(*columns, name="sales"):
    return f"CREATE MATERIALIZED VIEW {name} AS SELECT\n" + ",\n".join(columns) + "\nFROM erp.sales.orders;\n"


def causes(comment):
    return re.findall(r"^\d+\. (.*)", comment, re.MULTILINE)


def outside_code(comment):
    """Returns the prose, the HTML and the links. GitHub makes mentions and links out of prose, but not out of code."""
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(comment)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    prose = " ".join(one.content for one in tokens if one.type == "text")
    html = {tag for one in tokens if one.type.startswith("html") for tag in re.findall(r"</?([^\s>]+)", one.content)}
    return prose, html, [one.attrs for one in tokens if one.type in ("link_open", "image")]


def test_a_comment_in_full(company):
    for name, column in (("takings", "net"), ("traffic", "orders"), ("states", "status")):
        app(company, name, column)
    assert told(company, SALES, SALES.replace("SUM", "AVG").replace("AS orders", "AS sold")) == (
        """\
### hexdlt: This change breaks 2 cells, 1 project. It alters numbers in 1 dataset, 2 cells, 1 project.

**Apps**

- `Traffic`. See cause 1.
  - **Breaks:** `Shown`
- `Takings`. See cause 2.
  - **Numbers change:** `Shown`

**Causes**

1. **Renamed:** `main.gold.sales.orders` to `sold` (`gold.sql:4`)
   - Breaks 2 cells of `Traffic`.
   - `q` in `Traffic` (`hex/traffic.yaml:19`): `Needs main.gold.sales.orders, which is gone.`
2. **Formula changed:** `main.gold.sales.net`
   ```diff
   - gold.sql:3  SUM(amount)
   + gold.sql:3  AVG(amount)
   ```
   - Changes numbers in 2 cells of `Takings`.

<details><summary>Everything that breaks</summary>

- In `Traffic`: `q`, `Shown`

</details>

<details><summary>Everything whose numbers change</summary>

- In `Loose files`: `main.gold.sales`
- In `Takings`: `q`, `Shown`

</details>
"""
    )


def test_the_terminal_begins_with_the_verdict_and_ends_with_why_it_fails(company):
    app(company, "takings", "net")
    new = SALES.replace("amount > 0", "amount > 5")
    lines = told(company, SALES, new, "--fail-on", "affected", form="text").splitlines()
    assert lines[0] == "This change alters numbers in 1 dataset, 2 cells, 1 project. It breaks nothing that is traced."
    at = lines.index("  1. Condition changed: main.gold.sales")
    assert [one.strip() for one in lines[at + 1 : at + 3]] == ["- gold.sql:7  amount > 0", "+ gold.sql:7  amount > 5"]
    assert lines[-1] == "The check fails because numbers change (fail-on affected)."
    assert f"**{lines[-1]}**" in told(company, SALES, new, "--fail-on", "affected")
    assert "fails" not in told(company, SALES, new) + told(company, SALES, new, form="text")
    assert json.loads(told(company, SALES, new, "--fail-on", "affected", form="json"))["affected"]


def test_a_refactor_is_two_lines(company):
    app(company, "takings", "net")
    assert told(company, SALES, SALES.replace("amount > 0", "(0 < amount) -- paid")).split("\n\n") == [
        "### hexdlt: This change breaks nothing that is traced, and alters no traced number.",
        "- No dataset, column or lineage changed.\n",
    ]


def test_apps_are_in_order_of_harm_and_then_of_views(company, hex_api):
    for name, column, views in (("a", "net", 3), ("b", "net", 1200), ("c", "orders", 1), ("d", "net", 0)):
        hex_api.edit(name, *showing(column), owner={"email": f"{name}@example.com"})
        hex_api.layouts[name] = app_layout("shown")
        hex_api.view(name, views or 9, days_ago=0 if views else 90)
    hex_api.edit("draft", *showing("orders"), publish=False)
    hex_api.connect("databricks", "databricks")
    old, new = folders(company, SALES, SALES.replace("SUM", "AVG").replace("AS orders", "AS sold"))
    company.write("pipelines/gold.sql", SALES)
    company.publish()
    comment = company.run("diff", old, new, "--format", "markdown").stdout
    apps, others = comment.split("**Apps**")[1].split("**Causes**")[0].split("<details>")
    assert re.findall(r"^- `(\w)` \(\[open\]\(http.*\)\), owned by `(.*?)`, (.*)\. See", apps, re.MULTILINE) == [
        ("C", "c@example.com", "1 view in 30 days"),
        ("B", "b@example.com", "1,200 views in 30 days"),
        ("A", "a@example.com", "3 views in 30 days"),
        ("D", "d@example.com", "0 views in 30 days, last viewed `2025-10-03`"),
    ]
    assert re.search("`Draft`.*not published", others)


def test_personal_data_that_is_unmasked_comes_before_changed_numbers(company):
    company.base["sensitive"] = {"columns": {"contact": ["erp.sales.orders.status"]}}
    app(company, "a", "net")
    app(company, "z", "who")
    comment = told(company, view("amount AS net", "sha2(status, 256) AS who"), view("-amount AS net", "status AS who"))
    assert comment.startswith("### hexdlt: This change unmasks personal data in 1 app. It alters numbers in ")
    assert "**Personal data is unmasked:** `erp.sales.orders.status` (`contact`) in `Shown`" in comment
    assert re.findall(r"^- `(\w)`", comment, re.MULTILINE) == ["Z", "A"]
    assert causes(comment) == ["**Mask removed:** `main.gold.sales.who`", "**Formula changed:** `main.gold.sales.net`"]
    assert "- gold.sql:3  sha2(status, 256)" in comment


def test_a_renamed_table_is_one_cause(company):
    app(company, "takings", "net")
    comment = told(company, SALES, SALES.replace("VIEW sales", "VIEW sold"))
    assert causes(comment) == ["**Renamed:** `main.gold.sales` to `main.gold.sold` (`gold.sql:1`)"]
    assert "Added" not in comment


def test_a_column_that_another_replaces_is_no_rename(company):
    app(company, "takings", "net")
    comment = told(company, SALES, SALES.replace("SUM(amount) AS net", "MIN(order_id) AS first"))
    assert causes(comment) == ["**Removed:** `main.gold.sales.net` (`gold.sql:3`)"]
    assert "**Added:** `main.gold.sales.first`" in comment.split("Other changes")[1]


def test_code_that_does_not_parse_is_a_cause(company):
    app(company, "takings", "net")
    comment = told(company, SALES, SALES.replace("SUM(amount)", "SUM(amount) *"))
    assert causes(comment) == ["**No longer runs**"]
    assert "**Breaks:** `Shown`" in comment


def test_a_new_type_is_told_with_the_formula_that_gives_it(company):
    app(company, "ids", "id")
    comment = told(company, view("order_id AS id"), view("CAST(order_id AS STRING) AS id"))
    assert causes(comment) == ["**Formula changed:** `main.gold.sales.id`"]
    assert "   - The type changes from `INT` to `STRING`." in comment


def test_the_types_that_follow_downstream_are_no_causes_of_their_own(company):
    app(company, "totals", "total", "totals")
    totals = "CREATE MATERIALIZED VIEW totals AS SELECT MAX(id) AS total FROM sales;"
    comment = told(company, view("order_id AS id") + totals, view("CAST(order_id AS DOUBLE) AS id") + totals)
    assert causes(comment) == ["**Formula changed:** `main.gold.sales.id`"]
    assert "The type of `id`, `main.gold.totals.total` changes from `INT` to `DOUBLE`." in comment


def united(*branches, last="amount"):
    tables = "".join(view("order_id", "amount", "store_id", name=name) for name in "abc")
    union = " UNION ALL ".join(branches)
    return f"{tables}CREATE MATERIALIZED VIEW sales AS SELECT order_id, {last} AS net FROM ({union});"


@pytest.mark.parametrize("is_dropped", [True, False])
def test_a_branch_of_a_union_that_comes_or_goes_is_one_cause(company, is_dropped):
    app(company, "takings", "net")
    kept = "SELECT order_id, amount FROM a", "SELECT order_id, amount FROM b"
    versions = united(*kept), united(*kept, "SELECT order_id, -amount FROM c WHERE store_id = 1")
    comment = told(company, *(versions[::-1] if is_dropped else versions))
    assert causes(comment) == ["**Reads other tables:** `main.gold.sales` (`gold.sql:16`)"]
    assert "That changes the inputs of `order_id`." in comment
    assert "gold.sql:16  -amount" in comment
    assert "gold.sql:16  store_id = 1" in comment


def test_an_edit_beside_a_dropped_branch_is_a_cause_of_its_own(company):
    app(company, "takings", "net")
    old = united("SELECT * FROM a", "SELECT * FROM b", last="amount * 2")
    comment = told(company, old, united("SELECT * FROM a", last="amount * 3"))
    assert [one.split(" `")[0] for one in causes(comment)] == ["**Inputs changed:**", "**Reads other tables:**"]


def test_a_formula_that_reads_the_same_is_told_by_its_inputs(company):
    def sales(column):
        return (
            f"CREATE MATERIALIZED VIEW sales AS SELECT x * 2 AS net FROM (SELECT {column} AS x FROM erp.sales.orders)"
        )

    comment = told(company, sales("amount"), sales("store_id"))
    assert "- gold.sql:1  erp.sales.orders.amount\n" in comment
    assert "+ gold.sql:1  erp.sales.orders.store_id\n" in comment


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("SELECT store_id AS x FROM erp.sales.orders", "of erp.sales.orders.store_id"),
        ("SELECT amount AS x FROM erp.sales.orders UNION ALL SELECT amount FROM erp.sales.orders", "over other rows"),
    ],
)
def test_a_condition_that_reads_the_same_has_a_note_of_what_differs(company, rows, note):
    sales = "CREATE MATERIALIZED VIEW sales AS SELECT COUNT(*) AS n FROM ({}) WHERE x > 0"
    comment = told(company, sales.format("SELECT amount AS x FROM erp.sales.orders"), sales.format(rows))
    assert f"+ gold.sql:1  x > 0 [{note}]" in comment


def told_of_metric(company, old, new):
    for folder, config in (("old", old), ("new", new)):
        shown = no_code("METRIC", "shown", valueVariableName="q", comparisonVariableName="q", **config)
        company.write(
            f"{folder}/app.yaml", export("app", [sql("q", "SELECT * FROM erp.sales.orders", "databricks"), shown])
        )
    return company.run("diff", company.folder / "old", company.folder / "new", "--format", "markdown").stdout


def test_a_metric_that_shows_another_column_is_one_cause(company):
    comment = told_of_metric(
        company, *({"valueColumn": one, "showComparison": False} for one in ("amount", "store_id"))
    )
    [cause] = causes(comment)
    assert cause.startswith("**Replaced:** `amount` by `store_id` of ")
    assert "Other changes" not in comment


def test_a_value_that_is_swapped_with_its_comparison_says_so(company):
    old, new = ({"valueColumn": a, "comparisonColumn": b} for a, b in permutations(("amount", "store_id")))
    assert "amount [as the comparison]" in told_of_metric(company, old, new)
    both = {"valueColumn": "amount", "comparisonColumn": "amount"}
    old, new = (both | {"valueAggregate": a, "comparisonAggregate": b} for a, b in permutations(("Sum", "Max")))
    assert "SUM(amount) [in the other order]" in told_of_metric(company, old, new)


def test_a_new_kind_is_told_in_one_line(company):
    comment = told(company, SALES, SALES.replace("MATERIALIZED VIEW", "VIEW"))
    assert "**Kind changed:** `main.gold.sales`, from `materialized view` to `view`" in comment


@pytest.mark.parametrize("form", ["markdown", "text"])
def test_one_edit_in_many_places_is_told_once(company, form):
    app(company, "takings", "c0", "t0")

    def tables(factor):
        columns = [f"amount * {factor} + {n} AS c{n}" for n in range(20)]
        return "".join(view(*columns, name=f"t{n}") for n in range(15))

    lines = told(company, tables(2), tables(100), form=form).splitlines()
    assert len([one for one in lines if "Formula changed" in one]) == 1
    assert "and 14 more in 15 datasets" in " ".join(" ".join(lines).split())
    assert len(lines) < 35
    assert max(map(len, lines)) < 300


def test_a_reason_is_told_once_with_every_cell_that_it_applies_to(company):
    cells = (sql(f"q{n}", "SELECT net FROM main.gold.sales", "databricks") for n in range(20))
    company.project("board", *cells)
    comment = told(company, SALES, SALES.replace("AS net", "AS gross"))
    assert comment.count("which is gone") == 1
    listed = re.findall(r"`q(\d+)` in `Board` \(`hex/board.yaml:\d+`\)", comment)
    assert sorted(map(int, listed)) == list(range(20))
    assert max(map(len, comment.splitlines())) < 300


def test_many_different_edits_to_one_table_are_one_cause(company):
    old, new = (view(*(f"amount * {n + shift} AS c{n}" for n in range(4))) for shift in (2, 12))
    comment = told(company, old, new)
    assert causes(comment) == ["**Formula changed:** 4 columns of `main.gold.sales`: `c0`, `c1`, `c2`, `c3`"]
    assert all(f"+ gold.sql:{n + 2}  amount * {n + 12}" in comment for n in range(4))


def test_different_edits_are_not_told_as_the_same(company):
    old, new = view("amount * 2 AS a", "amount * 2 AS b"), view("amount * 3 AS a", "amount * 4 AS b")
    comment = told(company, old, new)
    assert (len(causes(comment)), "same edit" in comment) == (2, False)


def test_of_a_long_formula_the_part_that_differs_is_shown(company):
    old = view(f"CASE {' '.join(f'WHEN order_id = {n} THEN {n * 7}' for n in range(200))} END AS band")
    comment = told(company, old, old.replace("THEN 700 ", "THEN 701 "))
    assert re.search(r"- gold.sql:2  \.\.\. .*= 100 THEN 700 .* \.\.\.\n.*\+ gold.sql:2  .*= 100 THEN 701 ", comment)
    assert max(map(len, comment.splitlines())) < 130


def test_of_a_long_list_of_inputs_those_that_differ_are_shown(company):
    tables = [f"erp.country.sales_{n:02}" for n in range(20)]
    company.catalog({name: {"amount": "INT"} for name in tables})

    def union(names):
        return "CREATE MATERIALIZED VIEW sales AS " + " UNION ALL ".join(f"SELECT amount FROM {one}" for one in names)

    comment = told(company, union(tables), union(tables[:9] + tables[10:]))
    assert set(re.findall(r"sales_\d+", comment)) == {"sales_09"}
    assert "(of 20 inputs)" in comment


def test_a_list_that_is_cut_says_how_much_is_left_out(company):
    app(company, "takings", "c", "t0")
    old, new = ("".join(view(f"amount * {n + shift} AS c", name=f"t{n}") for n in range(30)) for shift in (2, 102))
    comment, text = told(company, old, new), told(company, old, new, form="text")
    opened, folded = comment.split("<details><summary>22 more</summary>")
    assert (len(causes(opened)), len(causes(folded))) == (8, 4)
    assert "...and 18 more, which are left out." in folded
    assert "`main.gold.t0.c`" in causes(opened)[0]
    assert (text.count("Formula changed"), "...and 22 more. See --format json." in text) == (8, True)
    assert all(f"`main.gold.t{n}`" in comment.split("Everything whose")[1] for n in range(30))


@pytest.mark.parametrize("letter", ["x", "\N{GRINNING FACE}"])
def test_a_huge_change_fits_in_a_comment(company, letter):
    app(company, "takings", "net")
    paths = *folders(company, SALES, SALES.replace("AS net", "AS gross")), company.folder / "hex"
    small = hexdlt.diff(*map(str, paths), config=company.config)
    titles = [f"{n} {letter * 3000}" for n in range(1000)]
    apps = [replace(small.apps[0], id=title, title=title, shown=titles[:20]) for title in titles]
    comment = comparison_markdown(replace(small, apps=apps))
    assert len(comment.encode()) < GITHUB_LIMIT - 1000
    assert "This is shortened to fit in a comment." in comment
    left_out = int(re.search(r"\.\.\.and (\d+) more, which are left out", comment)[1])
    assert comment.count("**Breaks:**") + left_out == 1000
    assert "more characters)" in comment
    assert "**Renamed:**" in comment
    assert comment.count("<details>") == comment.count("</details>")


@pytest.mark.parametrize(
    "text",
    [
        "@zzz #12 <img src=zzz> [zzz](http://zzz.example) :zzz:",
        "`@zzz` ``@zzz`` ```",
        "a\n\n# zzz\n```\n</details><zzz>\r- @zzz",
        "\\`@zzz | **zzz** <!-- \\",
        "\x1b[2Jzzz\u202e",
    ],
)
def test_users_text_stays_text(company, text):
    query, shown = showing("net")
    company.project("board", query | {"cellLabel": text}, shown | {"cellLabel": text}, appLayout=app_layout("shown"))
    literal = "'" + text.replace("\\", "\\\\") + "'"
    old = view("amount AS net", f"concat(status, {literal}) AS tag")
    new = view("amount AS gross", f"concat({literal}, status) AS tag")
    comparison = hexdlt.diff(*map(str, folders(company, old, new)), company.folder / "hex", config=company.config)
    named = replace(comparison.apps[0], title=text, owner=text, link=f"https://hex.example/{text})")
    comment = comparison_markdown(replace(comparison, apps=[named], notes=[text], unexplained=[text]))
    prose, html, links = outside_code(comment)
    assert comment.count("zzz") > 7
    assert ("zzz" in prose, "Formula changed" in prose, html) == (False, True, {"details", "summary"})
    assert [one["href"].startswith("https://hex.example/") for one in links] == [True]
    assert not re.search("[\x1b\r\u202e]", comment + told(company, old, new, form="text"))
    scripted = replace(comparison, apps=[replace(named, link="javascript:alert(1)")])
    assert outside_code(comparison_markdown(scripted))[2] == []


@pytest.mark.parametrize("form", ["markdown", "text"])
def test_a_secret_in_a_formula_is_not_shown(company, form):
    secret = "dapi" + "0123456789abcdef" * 2
    output = told(company, view("status AS s"), view(f"concat(status, '{secret}') AS s"), form=form)
    assert ("concat(status" in output, secret in output) == (True, False)


def test_new_findings_with_the_same_advice_share_a_line(company):
    unknown = "".join(f"CREATE MATERIALIZED VIEW t{n} AS SELECT a FROM erp.lost.t{n};\n" for n in range(5))

    [line] = [one for one in told(company, SALES, f"{SALES}\n{unknown}").splitlines() if "`unknown-table`" in one]

    assert line.endswith("(4 more like it)")
