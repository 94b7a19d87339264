"""Generates chains of pandas calls, and records the true inputs of each column that comes out."""

from tests.support.chains import RandomChain, stacked_by_name, tables_in

TABLES = tables_in("shop.sales")


class Chain(RandomChain):
    """It starts from the variables `t0`, `t1` and `t2`. In a step's text, `DF` stands for the dataframe."""

    def __init__(self, seed):
        super().__init__(seed, TABLES)

    def start(self, table):
        name = self.fresh("df")
        self.lines.append(f"{name} = {table[-2:]}.copy()")
        return name

    def take(self, step, name, columns, *other):
        text, columns = step(columns, *other)
        self.lines += text.replace("DF", name).split("; ")
        return name, columns

    def value(self, columns):
        a, b = (self.random.choice(list(columns)) for _ in range(2))
        templates = [
            "DF['{a}'] + DF.{b}",
            "DF.{a}.astype(str).str.len()",
            "DF['{a}'].where(DF['{b}'] > 0, 1).abs()",
            "np.where(DF.{a} > 1, DF.{b}, 0)",
            "DF.apply(lambda row: 1 if row['{a}'] > 1 else row.{b}, axis=1)",
            "DF['{a}'].map(lambda value: value * 2)",
            "DF.groupby('{a}', dropna=False)['{b}'].transform('count')",
            "DF[['{a}', '{b}']].sum(axis=1)",
            "DF['{a}'] - DF['{b}'].mean()",
            "DF.eval('{a} * {b}')",
            "len(DF)",
        ]
        return self.expression(templates, columns, a=a, b=b)

    def step_select(self, columns):
        kept = self.some(columns)
        places = [list(columns).index(one) for one in kept]
        text = self.random.choice(
            [f"DF[{kept}]", f"DF.loc[:, {kept}]", f"DF.iloc[:, {places}]", f"DF.filter(items={kept})"]
        )
        return f"DF = {text}", {one: columns[one] for one in kept}

    def step_assign(self, columns):
        target, (text, inputs) = self.random.choice([self.fresh(), *columns]), self.value(columns)
        forms = [f"DF[{target!r}] = {text}", f"DF = DF.assign({target}=lambda d: {text.replace('DF', 'd')})"]
        return self.random.choice(forms), columns | {target: inputs}

    def step_assign_some_rows(self, columns):
        target, test = self.some(columns)[0], self.some(columns)[0]
        return f"DF.loc[DF.{test} > 1, {target!r}] = 0", columns | {target: columns[target] | columns[test]}

    def step_insert(self, columns):
        new, (text, inputs) = self.fresh(), self.value(columns)
        return f"DF.insert(0, {new!r}, {text})", {new: inputs} | columns

    def step_rename(self, columns):
        names = {old: self.fresh() for old in self.some(columns)}
        forms = [
            f"DF = DF.rename(columns={names})",
            f"DF.rename({names}, axis=1, inplace=True)",
            f"DF.columns = [{names}.get(c, c) for c in DF.columns]",
        ]
        return self.random.choice(forms), {names.get(old, old): inputs for old, inputs in columns.items()}

    def step_drop(self, columns):
        gone = self.some(columns)[: len(columns) - 1]
        forms = [
            f"DF = DF.drop(columns={gone})",
            f"DF.drop({gone}, axis=1, inplace=True)",
            f"for c in {gone}: del DF[c]",
        ]
        return self.random.choice(forms), {key: inputs for key, inputs in columns.items() if key not in gone}

    def step_rows_only(self, columns):
        one = self.some(columns)[0]
        calls = [
            f"[DF.{one} != -9]",
            f".query('{one} != -9')",
            f".sort_values({one!r})",
            ".drop_duplicates()",
            ".fillna(0)",
        ]
        return f"DF = DF{self.random.choice(calls)}.reset_index(drop=True)", columns

    def step_index_moves(self, columns):
        keys = self.some(columns)
        return f"DF = DF.set_index({keys}); DF.reset_index(inplace=True)", {key: columns[key] for key in keys} | columns

    def step_group(self, columns):
        keys, new = self.some(columns, 2), self.fresh()
        rest = {key: inputs for key, inputs in columns.items() if key not in keys}
        one, by = self.some(rest or columns)[0], f"DF = DF.groupby({keys}, dropna=False"
        forms = [
            (f"{by}).agg({new}=({one!r}, 'max')).reset_index()", {new: columns[one]}),
            (f"{by}).size().reset_index(name={new!r})", {new: set()}),
            (f"{by}, as_index=False).max()", rest),
            (f"{by})[{one!r}].sum().rename({new!r}).reset_index()", {new: columns[one]}),
            (
                f"{by}).agg({{{one!r}: ['min', 'max']}}); DF.columns = [{new!r} + '_'.join(c) for c in DF.columns]; "
                "DF = DF.reset_index()",
                {f"{new}{one}_{end}": columns[one] for end in ("min", "max")},
            ),
        ]
        text, made = self.random.choice(forms)
        return text, {key: columns[key] for key in keys} | made

    def step_pivot_table(self, columns):
        key, new = self.some(columns)[0], self.fresh()
        values = [*(one for one in self.some(columns) if one != key), new]
        text = f"DF = DF.fillna(0).assign({new}=1).pivot_table({values}, {key!r}, aggfunc='max').reset_index()"
        return text, {key: columns[key]} | {one: columns.get(one, set()) for one in sorted(values)}

    def step_melt(self, columns):
        key, extra, new = self.some(columns)[0], self.fresh(), self.fresh()
        inputs = set().union(*(inputs for one, inputs in columns.items() if one != key))
        text = f"DF = DF.assign({extra}=1).melt({key!r}, value_name={new!r}).drop(columns='variable')"
        return text, {key: columns[key], new: inputs}

    def pair_merge(self, columns, other):
        (right, theirs), key, end = other, self.some(columns)[0], self.fresh("_")
        their_key, how = self.some(theirs)[0], self.random.choice(["left", "right", "outer"])
        rest = {one: inputs for one, inputs in theirs.items() if one != key}
        inputs = {"left": columns[key], "right": theirs[their_key], "outer": columns[key] | theirs[their_key]}[how]
        side = f"{right}.assign({key}={right}[{their_key!r}]).head(2)"
        made = columns | {key: inputs} | {one + end * (one in columns): inputs for one, inputs in rest.items()}
        return f"DF = DF.merge({side}, on={key!r}, how={how!r}, suffixes=('', {end!r}))", made

    def pair_join(self, columns, other):
        (right, theirs), end = other, self.fresh("_")
        ours = {one + end * (one in theirs): inputs for one, inputs in columns.items()}
        return f"DF = DF.join({right}, lsuffix={end!r})", ours | theirs

    def pair_concat(self, columns, other):
        right, theirs = other
        return f"DF = pd.concat([DF, {right}], ignore_index=True)", stacked_by_name(columns, theirs)
