"""Generates chains of PySpark calls, and records the true inputs of each column that comes out."""

from tests.support.chains import RandomChain, stacked_by_name, tables_in

TABLES = tables_in("lake.gen")
HEAD = "import dlt\nfrom functools import reduce\nfrom pyspark.sql import Window, functions as F\n"


class Chain(RandomChain):
    """Each step is an expression, which gets a variable of its own."""

    def __init__(self, seed):
        super().__init__(seed, TABLES)

    def start(self, table):
        return self.bind(f"spark.table({table!r})")

    def take(self, step, name, columns, *other):
        text, columns = step(name, columns, *other)
        return self.bind(text), columns

    def bind(self, text):
        name = self.fresh("df")
        self.lines.append(f"{name} = {text}")
        return name

    def value(self, columns):
        """An integer expression, and its inputs. `{c}` is a column's name that stands as a literal."""
        a, b, c = (self.random.choice(list(columns)) for _ in range(3))
        templates = [
            "F.col('{a}') + F.col('{b}')",
            "1 - F.abs('{a}')",
            "F.greatest('{a}', F.col('{b}'))",
            "F.length(F.lit('{c}'))",
            "F.length(F.concat_ws('{c}', '{a}', '{b}'))",
            "F.length(F.when(F.col('{a}') > 0, '{c}').otherwise('{c}'))",
            "F.length(F.regexp_replace('{a}', '{c}', '{c}'))",
            "F.col('{a}').cast('string').isin('{c}').cast('int')",
            "F.expr('coalesce({a}, {b})')",
            "F.struct(F.col('{a}').alias('x')).getField('x')",
            "F.size(F.transform(F.array('{a}'), lambda x: x + F.col('{b}')))",
            "F.max('{a}').over(Window.partitionBy('{b}'))",
            "F.udf(lambda x, y: x, 'int')('{a}', F.col('{b}'))",
        ]
        text, inputs = self.expression(templates, columns, a=a, b=b, c=c)
        return f"({text})", inputs

    def step_select(self, name, columns):
        kept, new, (text, inputs) = self.some(columns), self.fresh(), self.value(columns)
        items = [
            self.random.choice([repr(one), f"F.col({one!r})", f"{name}[{one!r}]", f"{name}.{one}"]) for one in kept
        ]
        return f"{name}.select({', '.join(items)}, {text}.alias({new!r}))", {k: columns[k] for k in kept} | {
            new: inputs
        }

    def step_select_expr(self, name, columns):
        used, new = self.some(columns), self.fresh()
        inputs = set().union(*(columns[one] for one in used))
        return f"{name}.selectExpr('*', '{' + '.join(used)} AS {new}')", columns | {new: inputs}

    def step_with_column(self, name, columns):
        target, (text, inputs) = self.random.choice([self.fresh(), *columns]), self.value(columns)
        form = self.random.choice([".withColumn({!r}, {})", ".withColumns({{{!r}: {}}})"])
        return name + form.format(target, text), columns | {target: inputs}

    def step_rename(self, name, columns):
        names = {old: self.fresh() for old in self.some(columns)}
        text = self.random.choice(
            [
                f"{name}.withColumnsRenamed({names})",
                f"reduce(lambda d, p: d.withColumnRenamed(*p), {names}.items(), {name})",
            ]
        )
        return text, {names.get(old, old): inputs for old, inputs in columns.items()}

    def step_drop(self, name, columns):
        gone = self.some(columns)[: len(columns) - 1]
        text = self.random.choice(
            [f"{name}.drop('absent', *{gone})", f"{name}.select([c for c in {name}.columns if c not in {gone}])"]
        )
        return text, {key: inputs for key, inputs in columns.items() if key not in gone}

    def step_to_df(self, name, columns):
        names = [self.fresh() for _ in columns]
        return f"{name}.toDF(*{names})", dict(zip(names, columns.values(), strict=True))

    def step_rows_only(self, name, columns):
        one = self.some(columns)[0]
        calls = [f"where('{one} > 1')", f"dropDuplicates([{one!r}])", "na.fill(0)", f"orderBy({one!r})", "alias('z')"]
        return f"{name}.{self.random.choice(calls)}", columns

    def step_group(self, name, columns):
        keys, measure, new = self.some(columns, 2), self.some(columns)[0], self.fresh()
        text = (
            f"{name}.groupBy({keys}).agg(F.max({measure!r}).alias({new!r}), F.count('*').cast('int').alias('n{new}'))"
        )
        return text, {key: columns[key] for key in keys} | {new: columns[measure], f"n{new}": set()}

    def step_pivot(self, name, columns):
        key, heading, measure = (self.some(columns)[0] for _ in range(3))
        values = [self.fresh(), self.fresh()]
        grouped = f"{name}.selectExpr({key!r}, 'CAST({heading} AS STRING) AS h', '{measure} AS m')"
        text = f"{grouped}.groupBy({key!r}).pivot('h', {values}).agg(F.max('m').alias('hi'), F.min('m').alias('lo'))"
        made = {f"{value}_{end}": columns[heading] | columns[measure] for value in values for end in ("hi", "lo")}
        return text, {key: columns[key]} | made

    def step_explode(self, name, columns):
        used, new = self.some(columns), self.fresh()
        inputs = set().union(*(columns[one] for one in used))
        return f"{name}.withColumn({new!r}, F.explode(F.array({used})))", columns | {new: inputs}

    def step_unpivot(self, name, columns):
        key, values, new = self.some(columns)[0], self.some(columns), self.fresh()
        copies = ", ".join(f"F.col({one!r}).alias('v{n}')" for n, one in enumerate(values))
        text = f"{name}.select({key!r}, {copies}).unpivot({key!r}, None, 'label', {new!r}).drop('label')"
        return text, {key: columns[key], new: set().union(*(columns[one] for one in values))}

    def pair_join_by_name(self, name, columns, other):
        key, (right, theirs) = self.some(columns)[0], other
        their_key, extra, new = self.some(theirs)[0], self.some(theirs)[0], self.fresh()
        how = self.random.choice(["inner", "left", "right", "full", "left_semi", "anti"])
        side = f"{right}.select(F.col({extra!r}).alias({new!r}), F.col({their_key!r}).alias({key!r}))"
        inputs = {"right": theirs[their_key], "full": columns[key] | theirs[their_key]}.get(how, columns[key])
        made = {key: inputs} | {one: columns[one] for one in columns if one != key}
        return f"{name}.join({side}, {key!r}, {how!r})", made | (
            {} if how in ("left_semi", "anti") else {new: theirs[extra]}
        )

    def pair_join_on_condition(self, name, columns, other):
        right, theirs = other
        ours, their, new = self.some(columns)[0], self.some(theirs)[0], self.fresh()
        joined = f"{name}.alias('l').join({right}.alias('r'), F.col('l.{ours}') == F.col('r.{their}'), 'left')"
        return f"{joined}.select('l.*', F.col('r.{their}').alias({new!r}))", columns | {new: theirs[their]}

    def pair_union(self, name, columns, other):
        right, theirs = other
        picked = [self.random.choice(list(theirs)) for _ in columns]
        made = {key: columns[key] | theirs[one] for key, one in zip(columns, picked, strict=True)}
        return f"{name}.union({right}.select({picked}))", made

    def pair_union_by_name(self, name, columns, other):
        right, theirs = other
        return f"{name}.unionByName({right}, allowMissingColumns=True)", stacked_by_name(columns, theirs)


def write_pipeline(company, seeds):
    """One dataset for each seed. Returns each dataset's true columns."""
    chains = {f"chain_{seed}": Chain(seed) for seed in seeds}
    source = HEAD + "".join(
        f"\n@dlt.table\ndef {name}():\n" + "".join(f"    {line}\n" for line in [*chain.lines, f"return {chain.name}"])
        for name, chain in chains.items()
    )
    company.catalog(TABLES)
    company.write("pipelines/chains.py", source)
    return {name: chain.columns for name, chain in chains.items()}
