"""Generates queries at random, and records the true inputs of each output as it builds them.

Every column is a small integer and every result is determined, so the queries also run in DuckDB.
"""

import random
from dataclasses import dataclass

TABLES = {
    "orders": ["k", "j", "amount", "tax", "o1", "o2"],
    "stores": ["k", "size", "s1", "s2"],
    "refunds": ["j", "amount", "r1", "r2"],
    "goals": ["k", "q1", "q2", "q3"],
}
NESTED = {"k": "INT", "items": "INT[]", "extra": "INT[]", "place": "STRUCT(x INT, y INT)", "n1": "INT"}
CATALOG = {f"shop.sales.{name}": dict.fromkeys(columns, "INT") for name, columns in TABLES.items()} | {
    "shop.sales.baskets": NESTED
}
ROWS = 6
NOTHING = frozenset()


def origin(table, *columns):
    return frozenset(f"shop.sales.{table}.{column}" for column in columns)


@dataclass
class Piece:
    """SQL, with the true inputs of its columns and a bound on its rows."""

    sql: str
    columns: list[tuple[str, frozenset]]
    rows: int = ROWS

    @property
    def names(self):
        return [name for name, _ in self.columns]


@dataclass
class From:
    sql: str
    star: list[tuple[str, frozenset]]
    references: list[tuple[str, frozenset]]
    """Every valid way to name a column."""
    rows: int


class Generator:
    """`everyday` keeps to standard SQL. With `split`, the same query has its subqueries in cells."""

    def __init__(self, seed, everyday=False, split=False):
        self.random = random.Random(seed)
        self.everyday = everyday
        self.split = split
        self.cells = {}
        self._count = 0

    def name(self, stem):
        self._count += 1
        return f"{stem}{self._count}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, everyday, advanced=()):
        return self.random.choice([*everyday, *(() if self.everyday else advanced)])

    def query(self, depth=3):
        if depth <= 0:
            return self.select(0)
        everyday = [self.select] * 4 + [self.grouped, self.set_operation, self.with_ctes]
        return self.pick(everyday, [self.pivot, self.unpivot, self.recursive, self.nested])(depth)

    # Sources

    def subquery(self, depth):
        """Something that can stand in FROM, without an alias."""
        query = self.query(depth - 1)
        if query.rows > 200:
            query = (
                Piece(f"SELECT * FROM ({query.sql}) AS big WHERE 1 = 0", query.columns, 1)
                if self.everyday
                else Piece(f"SELECT * FROM ({query.sql}) AS big ORDER BY ALL LIMIT 8", query.columns, 8)
            )
        cell = self.name("cell")
        if self.split:
            self.cells[cell] = query.sql
        return Piece(cell if self.split else f"({query.sql})", query.columns, query.rows)

    def source(self, depth, given=None):
        if given is None and depth > 0 and self.chance(0.6):
            given = self.subquery(depth)
        elif given is None:
            table = self.random.choice(list(TABLES))
            given = Piece(f"sales.{table}", [(column, origin(table, column)) for column in TABLES[table]])
        alias, columns, listed = self.name("t"), given.columns, ""
        if not self.everyday and self.chance(0.15):
            names = [self.name("n") for _ in range(self.random.randint(1, len(columns)))]
            columns = [(name, inputs) for name, (_, inputs) in zip(names, columns, strict=False)] + columns[
                len(names) :
            ]
            listed = f"({', '.join(names)})"
        references = [(f"{alias}.{name}", inputs) for name, inputs in columns]
        return From(f"{given.sql} AS {alias}{listed}", columns, references, given.rows)

    def from_clause(self, depth, first=None):
        left = self.source(depth, first)
        while left.rows < 100 and self.chance(0.4):
            left = self.pick([self.join_on], [self.join_on_names, self.filtering_join, self.lateral])(left, depth)
        names = [name for name, _ in left.star]
        bare = [(name, inputs) for name, inputs in left.star if names.count(name) == 1]
        return From(left.sql, left.star, left.references + bare, left.rows)

    def equality(self, left, right):
        return f"{self.random.choice(left.references)[0]} = {self.random.choice(right.references)[0]}"

    def join_on(self, left, depth):
        right = self.source(depth - 1)
        if not self.everyday and self.chance(0.2):
            right = self.join_on(right, 0)
            right.sql = f"({right.sql})"
        side = self.random.choice(["", "LEFT ", "RIGHT ", "FULL "])
        sql = f"{left.sql} {side}JOIN {right.sql} ON {self.equality(left, right)}"
        return From(sql, left.star + right.star, left.references + right.references, left.rows * right.rows)

    def join_on_names(self, left, depth):
        right = self.source(depth - 1)
        names, theirs = [name for name, _ in left.star], dict(right.star)
        common = [name for name in theirs if name in names]
        if not common or any(names.count(name) > 1 for name in common):
            return left
        side = self.random.choice(["", "LEFT ", "RIGHT ", "FULL "])
        keys = (
            common if (natural := self.chance(0.3)) else self.random.sample(common, self.random.randint(1, len(common)))
        )
        join = f"NATURAL {side}JOIN {right.sql}" if natural else f"{side}JOIN {right.sql} USING ({', '.join(keys)})"

        def key(name, ours):
            return {"RIGHT ": theirs[name], "FULL ": ours | theirs[name]}.get(side, ours)

        star = [(name, key(name, inputs) if name in keys else inputs) for name, inputs in left.star]
        star += [(name, inputs) for name, inputs in right.star if name not in keys]
        return From(f"{left.sql} {join}", star, left.references + right.references, left.rows * right.rows)

    def filtering_join(self, left, depth):
        right = self.source(depth - 1)
        sql = f"{left.sql} {self.random.choice(['SEMI', 'ANTI'])} JOIN {right.sql} ON {self.equality(left, right)}"
        return From(sql, left.star, left.references, left.rows)

    def lateral(self, left, depth):
        text, inputs = self.arithmetic(left.references)
        alias, name = self.name("t"), self.name("c")
        sql = f"{left.sql} CROSS JOIN LATERAL (SELECT {text} AS {name}) AS {alias}"
        return From(sql, [*left.star, (name, inputs)], [*left.references, (f"{alias}.{name}", inputs)], left.rows)

    # Expressions

    def arithmetic(self, references):
        (a, from_a), (b, from_b), (c, from_c) = self.random.choices(references, k=3)
        return self.pick(
            [
                (f"({a} + {b}) % 4", from_a | from_b),
                (f"COALESCE({a}, {b}, 0)", from_a | from_b),
                (f"CASE WHEN {a} > 1 THEN {b} ELSE {c} END", from_a | from_b | from_c),
                (f"CAST({a} AS INT)", from_a),
                ("1", NOTHING),
            ],
            [
                (f"({a}).abs().greatest({b})", from_a | from_b),
                (f"list_transform([{a}], lambda v: (v + {b}) % 4)[1]", from_a | from_b),
                (f"[w % 3 FOR w IN [{a}, 1] IF w <> {b}][1]", from_a | from_b),
                (f"struct_pack(f := {a}).f", from_a),
            ],
        )

    def window(self, references):
        (a, from_a), (b, from_b), (c, from_c) = self.random.choices(references, k=3)
        return f"MAX({a}) OVER (PARTITION BY {b} ORDER BY {c})", from_a | from_b | from_c

    def scalar_subquery(self, references):
        inner = self.source(0)
        outer = From("", [], [reference for reference in references if "." in reference[0]], 0)
        (value, inputs), (added, more) = self.random.choice(inner.references), self.random.choice(outer.references)
        value = value.partition(".")[2] if self.chance(0.5) else value
        return (
            f"(SELECT (MAX({value}) + {added}) % 4 FROM {inner.sql} WHERE {self.equality(inner, outer)})",
            inputs | more,
        )

    def condition(self, source):
        inner, value = self.source(0), self.random.choice(source.references)[0]
        outer = From("", [], [reference for reference in source.references if "." in reference[0]], 0)
        return self.random.choice(
            [
                f"{value} <> 1",
                f"{value} IN (SELECT {self.random.choice(inner.references)[0]} FROM {inner.sql})",
                f"EXISTS (SELECT * FROM {inner.sql} WHERE {self.equality(inner, outer)})",
            ]
        )

    # Queries

    def select(self, depth, first=None):
        source = self.from_clause(depth, first)
        items, columns = self.star(source) if self.chance(0.3) else ([], [])
        aliases, windows = [], ""
        for _ in range(self.random.randint(0 if columns else 1, 3)):
            make = self.pick(
                [None, None, self.arithmetic, self.window], [self.scalar_subquery, "alias", "named window"]
            )
            text, inputs = self.random.choice(source.references)
            name = self.name("c")
            if make is None and text.rpartition(".")[2] not in dict(columns):
                items.append(text)
                columns.append((text.rpartition(".")[2], inputs))
                continue
            if make == "alias":
                text, inputs = self.arithmetic(source.references + aliases * 3)
            elif make == "named window" and not windows:
                key, more = self.random.choice(source.references)
                text, inputs, windows = f"MIN({text}) OVER win", inputs | more, f" WINDOW win AS (PARTITION BY {key})"
            elif callable(make):
                text, inputs = make(source.references)
            items.append(self.pick([f"{text} AS {name}"] * 3, [f"{name}: {text}"]))
            columns.append((name, inputs))
            aliases += [(name, inputs)] if make in (self.arithmetic, "alias") else []
        tail = (f" WHERE {self.condition(source)}" if self.chance(0.3) else "") + windows
        if not self.everyday and self.chance(0.1):
            tail += f" QUALIFY {self.window(source.references)[0]} > 0"
        head = f"SELECT {'DISTINCT ' if self.chance(0.1) else ''}{', '.join(items)}"
        return Piece(
            self.pick([f"{head} FROM {source.sql}{tail}"] * 4, [f"FROM {source.sql} {head}{tail}"]),
            columns,
            source.rows,
        )

    def star(self, source):
        names = [name for name, _ in source.star]
        if len(set(names)) < len(names):
            alias = source.references[0][0].partition(".")[0]
            own = [
                (text.partition(".")[2], inputs) for text, inputs in source.references if text.startswith(f"{alias}.")
            ]
            return [f"{alias}.*"], own
        name, new = self.random.choice(names), self.name("c")
        text, inputs = self.arithmetic(source.references)
        others = [column for column in source.star if column[0] != name]
        similar = [column for column in source.star if column[0].startswith(name[0])]
        item, columns = self.pick(
            [("*", source.star)],
            [
                (f"* EXCLUDE ({name})", others) if others else ("*", source.star),
                (f"* REPLACE ({text} AS {name})", [(n, inputs if n == name else i) for n, i in source.star]),
                (f"* RENAME ({name} AS {new})", [(new if n == name else n, i) for n, i in source.star]),
                (f"COLUMNS('^{name[0]}')", similar),
            ],
        )
        return [item], list(columns)

    def grouped(self, depth):
        source = self.from_clause(depth)
        (key, from_key), (value, from_value), (test, from_test), (hidden, _) = self.random.choices(
            source.references, k=4
        )
        aggregate, inputs = self.pick(
            [(f"MAX({value})", from_value), ("COUNT(*)", NOTHING)],
            [(f"MIN({value}) FILTER (WHERE {test} > 0)", from_value | from_test)],
        )
        names = [self.name("c"), self.name("c")]
        group = self.pick([key, f"{key}, {hidden}"], ["1", "ALL", names[0], f"ROLLUP ({key}, {hidden})"])
        having = f" HAVING MAX({test}) > 0" if self.chance(0.3) else ""
        sql = f"SELECT {key} AS {names[0]}, {aggregate} AS {names[1]} FROM {source.sql} GROUP BY {group}{having}"
        return Piece(sql, list(zip(names, [from_key, inputs], strict=True)), source.rows)

    def set_operation(self, depth):
        left, right = self.subquery(depth), self.subquery(depth)
        operator = self.pick(["UNION ALL", "UNION DISTINCT"], ["UNION ALL BY NAME", "INTERSECT", "EXCEPT"])
        if operator.endswith("NAME"):
            ours, theirs = left.columns, right.columns
            columns = [(n, dict(ours).get(n, NOTHING) | dict(theirs).get(n, NOTHING)) for n in dict(ours + theirs)]
        else:
            width = self.random.randint(1, min(len(left.columns), len(right.columns)))
            ours, theirs = (self.random.sample(side.columns, width) for side in (left, right))
            columns = [(n, a if operator == "EXCEPT" else a | b) for (n, a), (_, b) in zip(ours, theirs, strict=True)]
        first, second = (", ".join(name for name, _ in side) for side in (ours, theirs))
        sql = f"SELECT {first} FROM {left.sql} AS u {operator} SELECT {second} FROM {right.sql} AS u"
        return Piece(sql, columns, left.rows + right.rows)

    def with_ctes(self, depth):
        # A CTE may take a table's name. The tables are read by their schema, so they are not hidden.
        first, second = self.random.choice([*TABLES, self.name("cte")]), self.name("cte")
        defined = self.subquery(depth)
        middle = self.select(0, Piece(first, defined.columns, defined.rows))
        last = self.select(0, Piece(second, middle.columns, middle.rows))
        sql = f"WITH {first} AS (SELECT * FROM {defined.sql} AS d), {second} AS ({middle.sql}) {last.sql}"
        return Piece(sql, last.columns, last.rows)

    def pivot(self, depth):
        source = self.subquery(depth)
        if len(source.columns) < 2:
            return self.select(0, source)
        (key, from_key), (value, from_value) = self.random.sample(source.columns, 2)
        low, high = self.name("c"), self.name("c")
        kept = [column for column in source.columns if column[0] not in (key, value)]
        values = f"{key} IN (1 AS {low}, 2 AS {high})"
        sql = self.random.choice(
            [
                f"SELECT * FROM {source.sql} PIVOT (MAX({value}) FOR {values})",
                f"PIVOT {source.sql} ON {values} USING MAX({value})",
            ]
        )
        return Piece(sql, [*kept, (low, from_key | from_value), (high, from_key | from_value)], source.rows)

    def unpivot(self, depth):
        source = self.subquery(depth)
        stacked = self.random.sample(source.columns, self.random.randint(1, len(source.columns)))
        listed, label, value = ", ".join(name for name, _ in stacked), self.name("c"), self.name("c")
        reshaped = self.random.choice(
            [
                f"{source.sql} UNPIVOT ({value} FOR {label} IN ({listed}))",
                f"(UNPIVOT {source.sql} ON {listed} INTO NAME {label} VALUE {value})",
            ]
        )
        kept = [column for column in source.columns if column not in stacked]
        columns = [*kept, (label, NOTHING), (value, NOTHING.union(*(inputs for _, inputs in stacked)))]
        return Piece(
            f"SELECT * REPLACE (length({label}) AS {label}) FROM {reshaped}", columns, source.rows * len(stacked)
        )

    def recursive(self, depth):
        source = self.subquery(depth)
        (a, from_a), (b, from_b), (c, from_c), (d, from_d) = self.random.choices(source.columns, k=4)
        cte, x, y, z = self.name("cte"), self.name("c"), self.name("c"), self.name("c")
        sql = (
            f"WITH RECURSIVE {cte} (step, {x}, {y}, {z}, fixed) AS (SELECT 0, {a}, {b}, {c}, {d} FROM {source.sql} "
            f"UNION ALL SELECT step + 1, {y}, {z}, {z}, fixed FROM {cte} WHERE step < 2) "
            f"SELECT {x}, {y}, {z}, fixed FROM {cte}"
        )
        return Piece(
            sql, [(x, from_a | from_b | from_c), (y, from_b | from_c), (z, from_c), ("fixed", from_d)], source.rows * 3
        )

    def nested(self, depth):
        name, array = self.name("c"), self.random.choice(["items", "extra"])
        item, place = (name, origin("baskets", array)), origin("baskets", "place")
        sql, columns = self.random.choice(
            [
                (f"SELECT k, unnest({array}) AS {name} FROM sales.baskets", [("k", origin("baskets", "k")), item]),
                (
                    f"SELECT {name}, b.place.x FROM sales.baskets b, UNNEST(b.{array}) AS u({name})",
                    [item, ("x", place)],
                ),
                (f"SELECT {array}[1] AS {name}, place.* FROM sales.baskets", [item, ("x", place), ("y", place)]),
                (
                    f"SELECT {name} FROM sales.baskets, (VALUES (n1), (0)) AS v({name})",
                    [(name, origin("baskets", "n1"))],
                ),
            ]
        )
        return Piece(sql, columns, ROWS * 2)
