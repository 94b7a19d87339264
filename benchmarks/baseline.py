"""The usual method: inline the cells above as CTEs, qualify once, and ask sqlglot.lineage about each column.

It is given every advantage that keeps it that method. Each cell is parsed once, only the cells that a query
really reads are inlined, the schema is built once, and all columns share one scope, with nothing trimmed or copied.
With `at_once`, it goes further, and has sqlglot trace all columns in one call that shares their common work.
"""

from collections.abc import Mapping
from functools import partial

import sqlglot
from sqlglot import exp
from sqlglot.lineage import Node, lineage
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope
from sqlglot.schema import MappingSchema

Sources = dict[str, frozenset[str]]


def schema_of(tables: Mapping[str, Mapping[str, str]], dialect: str) -> MappingSchema:
    schema = MappingSchema(dialect=dialect)
    for name, columns in tables.items():
        schema.add_table(name, dict(columns))
    return schema


def baseline_lineage(
    cells: Mapping[str, str], schema: MappingSchema, dialect: str, database: str, at_once: bool = False
) -> dict[str, Sources]:
    """For each cell, each column's table columns."""
    parsed: dict[str, exp.Expr] = {}
    above: dict[str, set[str]] = {}
    result = {}
    for name, text in cells.items():
        query = sqlglot.parse_one(text, read=dialect)
        read = {table.name for table in query.find_all(exp.Table) if not table.db and table.name in parsed}
        above[name] = read.union(*(above[other] for other in read))
        ctes = [_cte(other, tree.copy()) for other, tree in parsed.items() if other in above[name]]
        parsed[name] = query
        whole = query.copy()
        if ctes:
            own = whole.args["with_"].expressions if whole.args.get("with_") else []
            whole.set("with_", exp.With(expressions=ctes + own))
        whole = qualify(
            whole, schema=schema, dialect=dialect, catalog=database, validate_qualify_columns=False, identify=False
        )
        scope = build_scope(whole)
        ask = partial(lineage, sql=whole, schema=schema, dialect=dialect, scope=scope, trim_selects=False, copy=False)
        nodes = ask(None) if at_once else {column: ask(column) for column in whole.named_selects}
        known: dict[int, frozenset[str]] = {}
        result[name] = {column.lower(): _leaves(node, known) for column, node in nodes.items()}
    return result


def _cte(name: str, query: exp.Expr) -> exp.CTE:
    return exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name)))


def _leaves(node: Node, known: dict[int, frozenset[str]]) -> frozenset[str]:
    if id(node) not in known:
        if isinstance(node.source, exp.Table):
            table = ".".join(part.name for part in node.source.parts)
            known[id(node)] = frozenset({f"{table}.{node.name.rpartition('.')[2]}".lower()})
        else:
            known[id(node)] = frozenset().union(*(_leaves(child, known) for child in node.downstream))
    return known[id(node)]
