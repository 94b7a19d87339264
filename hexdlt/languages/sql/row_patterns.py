"""Resolves MATCH_RECOGNIZE, which finds patterns in sequences of rows."""

import re

from sqlglot import exp

from hexdlt.languages.sql.expression_columns import value_of
from hexdlt.languages.sql.references import spelling
from hexdlt.languages.sql.scope import FromItem, Scope
from hexdlt.model.columns import Slot
from hexdlt.model.recipes import Effect, Step
from hexdlt.relational.relation import Relation


def match_rows(match: exp.Expr, scope: Scope) -> Relation:
    rows = Relation(scope.row)
    inner = scope.child()
    inner.shared = dict(rows.index)
    # Each pattern variable stands for some of the input rows, so it qualifies columns as a table's alias does.
    variables = set(re.findall(r"\w+", match.text("pattern").lower()))
    inner.sources = [FromItem(rows, (variable,)) for variable in sorted(variables)]
    keys = [value_of(key, scope) for key in match.args.get("partition_by") or ()]
    rules = [match.args.get("order"), *(match.args.get("define") or ())]
    tests = [inner.context.evaluate(rule, inner) for rule in rules if rule]
    derivation, pattern = scope.context.derivation, " ".join(match.text("pattern").split())
    step = Step(f"MATCH_RECOGNIZE PATTERN ({pattern})", derivation.file, scope.context.line(match) or derivation.line)
    derivation.restrict(Effect.FILTER, step, [*keys, *tests], pattern.lower(), match.text("rows").lower())
    measures: list[Slot] = []
    for position, measure in enumerate(match.args.get("measures") or ()):
        alias = measure.this.args.get("alias")
        name = spelling(alias) if alias else f"_col_{position}"
        measures.append(value_of(measure.this.unalias(), inner).renamed(name))
    return Relation([*rows.slots, *measures] if match.text("rows").startswith("ALL") else [*keys, *measures])
