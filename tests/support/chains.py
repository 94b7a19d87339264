"""What the generators of pandas and PySpark chains share."""

import random
from itertools import count


def tables_in(schema):
    return {f"{schema}.t{n}": dict.fromkeys(["k", "shared", f"a{n}", f"b{n}"], "INT") for n in range(3)}


def stacked_by_name(ours, theirs):
    return {key: ours.get(key, set()) | theirs.get(key, set()) for key in ours | theirs}


class RandomChain:
    """`lines` build the dataframe `name`. `columns` maps its columns, in order, to their sources.

    A subclass has `step_*` methods, which change one dataframe, and `pair_*` methods, which are given a second.
    """

    def __init__(self, seed, tables):
        self.random = random.Random(seed)
        self.tables = tables
        self.numbers = count()
        self.lines = []
        self.name, self.columns = self.frame(depth=2)

    def start(self, table):
        """Writes the line that reads `table`, and returns the dataframe's name."""
        raise NotImplementedError

    def take(self, step, name, columns, *other):
        """Writes the lines of one step, and returns the name and columns that it leaves."""
        raise NotImplementedError

    def frame(self, depth):
        table = self.random.choice(list(self.tables))
        name = self.start(table)
        columns = {column: {f"{table}.{column}"} for column in self.tables[table]}
        prefixes = ("step_", "pair_") if depth else "step_"
        steps = [getattr(self, step) for step in dir(self) if step.startswith(prefixes)]
        for _ in range(self.random.randint(1, 2 + 2 * depth)):
            step = self.random.choice(steps)
            other = [self.frame(depth - 1)] if step.__name__.startswith("pair_") else []
            name, columns = self.take(step, name, columns, *other)
        return name, columns

    def fresh(self, stem=None):
        return f"{stem or self.random.choice(['c', 'Mixed'])}{next(self.numbers)}"

    def some(self, columns, most=3):
        return self.random.sample(list(columns), self.random.randint(1, min(most, len(columns))))

    def expression(self, templates, columns, **names):
        """One of `templates` with `names` filled in, and its inputs: those of `{a}` and `{b}`, where it has them."""
        template = self.random.choice(templates)
        inputs = set().union(*(columns[names[mark]] for mark in "ab" if f"{{{mark}}}" in template))
        return template.format(**names), inputs
