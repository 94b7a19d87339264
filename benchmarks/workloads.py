"""The SQL that the benchmark traces. All of it is generated, but for TPC-DS, which the caller provides."""

import gzip
import re
from pathlib import Path
from typing import NamedTuple

Tables = dict[str, dict[str, str]]


class Workload(NamedTuple):
    cells: dict[str, str]
    tables: Tables


def _table(stem: str, width: int) -> dict[str, str]:
    return {"id": "INT", **{f"{stem}{number}": "INT" for number in range(1, width)}}


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]


def notebook() -> Workload:
    """Twelve cells of 20 to 40 columns: three that load, and nine that filter, join, rank, group and stack."""
    tables = {
        f"shop.sales.{name}": _table(name[0], width)
        for name, width in (("orders", 30), ("customers", 20), ("products", 20))
    }
    o, c, p = (", ".join(_names(stem, count)) for stem, count in (("o", 24), ("c", 9), ("p", 5)))
    sums = ", ".join(f"SUM({name}) AS {name}" for name in _names("o", 18))
    cells = {
        "orders_in": f"SELECT id, {o}, o25 - o26 AS net FROM shop.sales.orders WHERE o27 > 0",
        "customers_in": "SELECT * FROM shop.sales.customers WHERE c1 IS NOT NULL",
        "products_in": "SELECT * FROM shop.sales.products",
        "paid": "SELECT *, CASE WHEN net > 100 THEN 'big' ELSE 'small' END AS band FROM orders_in WHERE o1 = 1",
        "with_buyer": f"SELECT a.*, {c} FROM paid a JOIN customers_in b ON b.id = a.o2",
        "with_product": f"SELECT a.id, {o}, net, band, c1, c2, c3, {p} "
        "FROM with_buyer a LEFT JOIN products_in b ON b.id = a.o3",
        "ranked": "SELECT *, RANK() OVER (PARTITION BY c1 ORDER BY net DESC) AS place FROM with_product",
        "top": f"SELECT id, {o}, net, c1, p1, COALESCE(p2, 0) * net AS weighted FROM ranked WHERE place <= 10",
        "by_buyer": f"SELECT c1 AS owner, {sums}, SUM(weighted) AS weighted FROM top GROUP BY c1",
        "by_product": f"SELECT p1 AS owner, {sums}, SUM(net) AS weighted FROM top GROUP BY p1",
        "stacked": "SELECT * FROM by_buyer UNION ALL SELECT * FROM by_product",
        "shares": "SELECT *, weighted / SUM(weighted) OVER () AS share FROM stacked ORDER BY owner",
    }
    return Workload(cells, tables)


def chain(length: int, width: int = 20) -> Workload:
    """Each cell reads the one before, names all of its columns, and recomputes one."""
    names = _names("v", width - 1)
    cells = {"step0": "SELECT * FROM shop.sales.facts"}
    for step in range(1, length):
        changed, other = names[step % len(names)], names[(step + 1) % len(names)]
        items = ", ".join(f"{name} + {other} AS {name}" if name == changed else name for name in names)
        cells[f"step{step}"] = f"SELECT id, {items} FROM step{step - 1} WHERE id > {step}"
    return Workload(cells, {"shop.sales.facts": _table("v", width)})


def diamond(length: int, written_out: bool, width: int = 20) -> Workload:
    """Each cell joins the two before it. Written out, every column takes from both; with a star, one does."""
    names = _names("v", width - 1)
    cells = {"step0": "SELECT * FROM shop.sales.facts", "step1": "SELECT * FROM shop.sales.plans"}
    for step in range(2, length):
        sums = [f"a.{name} + b.{name} AS {name}" for name in names]
        items = f"a.id, {', '.join(sums)}" if written_out else f"a.* REPLACE ({sums[step % len(sums)]})"
        cells[f"step{step}"] = f"SELECT {items} FROM step{step - 1} a JOIN step{step - 2} b ON b.id = a.id"
    return Workload(cells, {f"shop.sales.{name}": _table("v", width) for name in ("facts", "plans")})


def tpcds(folder: Path) -> Workload:
    """Reads a folder laid out like sqlglot's tests/fixtures/optimizer/tpc-ds.

    `tpc-ds.sql` has each query after a `-- TPC-DS n` line, and each table is a `.csv.gz` with a header row.
    """
    sections = re.split(r"^-- TPC-DS \d+$", (folder / "tpc-ds.sql").read_text(), flags=re.MULTILINE)[1:]
    queries = [re.sub(r"(?m)^(#|---).*$", "", section).split(";")[0] for section in sections]
    tables = {}
    for path in folder.glob("*.csv.gz"):
        with gzip.open(path, "rt") as file:
            tables[f"shop.sales.{path.name.partition('.')[0]}"] = dict.fromkeys(
                file.readline().strip().split("|"), "INT"
            )
    return Workload({f"q{number}": query for number, query in enumerate(queries, 1)}, tables)


def reused_ctes(count: int) -> Workload:
    """One cell whose formulas would double in size with each CTE, if they were written out."""
    ctes = ["step0 AS (SELECT a, b FROM facts)"]
    ctes += [f"step{n} AS (SELECT a + b AS a, a - b AS b FROM step{n - 1} WHERE a > {n})" for n in range(1, count)]
    cells = {"reused": f"WITH {', '.join(ctes)} SELECT a, b FROM step{count - 1}"}
    return Workload(cells=cells, tables={"shop.sales.facts": {"a": "DOUBLE", "b": "DOUBLE"}})
