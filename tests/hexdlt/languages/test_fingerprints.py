"""What keeps a column's fingerprint, and what changes it, in SQL, PySpark and pandas."""

import random
import re

import pytest

from tests.support.exports import python, sql
from tests.support.notebooks import trace_cells
from tests.support.query_generator import CATALOG, Generator

SEEDS = range(60)
COLUMNS = ["order_id", "store_id", "amount"]
OPERATORS = ["+", "-", "*", "/"]
FUNCTIONS = {"sql": ["abs({})", "sqrt({})", "exp({})"], "spark": ["F.abs({})", "F.sqrt({})", "F.exp({})"]}
FUNCTIONS["pandas"] = ["({}).abs()", "np.sqrt({})", "({}).round()"]


def tree(rng, depth=3):
    """A column, `(function, operand)` or `(operator, left, right)`. Only a right operand may be a number."""
    if depth == 0:
        return rng.choice(COLUMNS)
    if rng.random() < 0.3:
        return rng.randrange(3), tree(rng, depth - 1)
    right = rng.randint(2, 9) if rng.random() < 0.4 else tree(rng, rng.randrange(depth))
    return rng.choice(OPERATORS), tree(rng, depth - 1), right


def mutants(node):
    """Yields the tree with one operator, function, number or column changed, for each of them."""
    if not isinstance(node, tuple):
        yield node + 1 if isinstance(node, int) else COLUMNS[COLUMNS.index(node) - 1]
        return
    head, *operands = node
    yield (head + 1) % 3 if isinstance(head, int) else OPERATORS[OPERATORS.index(head) - 1], *operands
    for at, operand in enumerate(operands, 1):
        yield from ((*node[:at], mutant, *node[at + 1 :]) for mutant in mutants(operand))


def spelled(node, language, column, gap=" "):
    if not isinstance(node, tuple):
        return str(node) if isinstance(node, int) else column.format(node)
    head, *operands = node
    texts = [spelled(operand, language, column, gap) for operand in operands]
    return FUNCTIONS[language][head].format(*texts) if isinstance(head, int) else f"({f'{gap}{head}{gap}'.join(texts)})"


def hoisted(node):
    """Returns the first operand, and the tree with a column called `moved` in its place."""
    return node[1], (node[0], "moved", *node[2:])


def sql_forms(node):
    inner, outer = (spelled(one, "sql", "{}") for one in hoisted(node))
    yield f"SELECT {spelled(node, 'sql', '{}')} AS x FROM erp.sales.orders"
    loose = spelled(node, "sql", "O.`{}`", " /* why */\n ").upper()
    yield f"select\n{loose} as x -- so\nfrom ERP.SALES.ORDERS o"
    yield f"WITH step AS (SELECT *, {inner} AS moved FROM erp.sales.orders) SELECT {outer} AS x FROM step"
    yield f"SELECT y AS x FROM (SELECT {inner} AS moved, {outer} AS y FROM erp.sales.orders) AS renamed"


def spark_forms(node):
    inner, outer = (spelled(one, "spark", "F.col('{}')") for one in hoisted(node))
    yield f"return df.select({spelled(node, 'spark', 'F.col({!r})')}.alias('x'))"
    yield f"return df.withColumn(\n'x',  # why\n{spelled(node, 'spark', 'df.{}', chr(10))})"
    yield f"return df.withColumn('moved', {inner}).withColumn('x', {outer})"
    with_name = outer.replace("F.col('moved')", "moved")
    yield f"moved = {inner}; return df.withColumn('x', {with_name})"
    yield f"helper = lambda moved: {with_name}; return df.withColumn('x', helper({inner}))"


def pandas_forms(node):
    inner, outer = (spelled(one, "pandas", "df['{}']") for one in hoisted(node))
    yield f"return df.assign(x={spelled(node, 'pandas', 'df[{!r}]')})"
    yield f"df['x'] = (  # why\n{spelled(node, 'pandas', 'df.{}', chr(10))}); return df"
    yield f"df['moved'] = {inner}; df['x'] = {outer}; return df"
    with_name = outer.replace("df['moved']", "moved")
    yield f"moved = {inner}; return df.assign(x={with_name})"
    yield f"helper = lambda moved: {with_name}; return df.assign(x=helper({inner}))"


def trace_sql(company, forms):
    company.project("p", *(sql(f"q{at}", form, "databricks") for at, form in enumerate(forms)))
    return "q{}"


def trace_spark(company, forms):
    tables = (
        f"@dlt.table\ndef q{at}():\n    df = spark.table('erp.sales.orders')\n    {form}\n"
        for at, form in enumerate(forms)
    )
    company.write("pipelines/p.py", "import dlt\nfrom pyspark.sql import functions as F\n" + "".join(tables))
    return "main.retail.q{}"


def trace_pandas(company, forms):
    cells = (
        python(f"c{at}", f"import numpy as np\ndef make(df):\n    {form}\nq{at} = make(load.copy())")
        for at, form in enumerate(forms)
    )
    company.project("p", sql("load", "SELECT * FROM erp.sales.orders", "databricks"), *cells)
    return "c{0}/q{0}"


@pytest.mark.parametrize(
    ("forms", "write"), [(sql_forms, trace_sql), (spark_forms, trace_spark), (pandas_forms, trace_pandas)]
)
def test_rewording_keeps_a_fingerprint_and_any_mutation_changes_it(company, forms, write):
    trees = [tree(random.Random(seed)) for seed in SEEDS]
    families = [(list(forms(one)), [next(forms(mutant)) for mutant in mutants(one)]) for one in trees]
    texts = list(dict.fromkeys(text for same, changed in families for text in (*same, *changed)))
    name = write(company, texts)
    lineage = company.trace()
    assert lineage.findings == []
    fingerprints = {text: lineage.column(name.format(at), "x")["fingerprint"] for at, text in enumerate(texts)}
    for (first, *same), changed in families:
        assert [text for text in same if fingerprints[text] != fingerprints[first]] == [], first
        assert [text for text in changed if fingerprints[text] == fingerprints[first]] == [], first


@pytest.mark.parametrize(
    "form",
    [
        "return df.select(F.explode{}(F.split('status', ',')).alias('x'))",
        "import re; r = re.compile('a{}'); return df.select(F.udf(lambda s: r.sub('', s))('status').alias('x'))",
        "own = Settings('a{}'); return df.select(F.udf(lambda s: s + own.ending)('status').alias('x'))",
    ],
)
def test_what_python_code_holds_counts(company, form):
    name = trace_spark(company, [form.format(""), form.format("_outer")])
    file = company.folder / "pipelines/p.py"
    file.write_text(f"class Settings:\n    def __init__(self, ending): self.ending = ending\n{file.read_text()}")
    lineage = company.trace()
    assert len({lineage.column(name.format(at), "x")["fingerprint"] for at in (0, 1)}) == 2


def meaning(query):
    node = trace_cells({"q": query}, "motherduck", CATALOG).node("q")
    return [one["fingerprint"] for one in node["columns"]], sorted(one["fingerprint"] for one in node["conditions"])


@pytest.mark.parametrize("seed", range(150))
def test_whole_queries_keep_their_fingerprints_under_other_aliases_and_layout(seed):
    query = Generator(seed).query().sql
    reworded = re.sub(r"\b(t|cte)(\d+)\b", r"other_\1\2", query).replace(" FROM ", "\n  -- why\n  from ")
    reworded = re.sub(r"\b[vw]\b", r"other_\g<0>", reworded)
    assert meaning(f"WITH wrapped AS ({reworded}) SELECT * FROM wrapped") == meaning(query), query


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("SELECT amount * {{ rate * 2 }} FROM orders", "SELECT amount * {{ rate * 3 }} FROM orders"),
        ("SELECT 1 FROM orders WHERE k = {{ cfg.a }}", "SELECT 1 FROM orders WHERE k = {{ cfg.b }}"),
        (
            "SELECT 1 FROM orders o LEFT JOIN goals g ON o.k = g.k",
            "SELECT 1 FROM goals g LEFT JOIN orders o ON o.k = g.k",
        ),
        ("SELECT 1 FROM orders", "SELECT 1 FROM orders TABLESAMPLE (10 PERCENT)"),
        ("SELECT 1 FROM orders USING SAMPLE 5", "SELECT 1 FROM orders USING SAMPLE 6"),
    ],
)
def test_queries_that_look_alike_and_are_not(one, other):
    assert meaning(one) != meaning(other)


def test_a_fingerprint_is_the_same_in_every_process_and_release():
    assert meaning("SELECT SUM(amount * 2) AS x FROM orders WHERE k = 1") == (
        ["a1f5a2eb45ed54e3"],
        ["3bcbf18b7df86d2c"],
    )
