"""The edits of a plan. Each yields all the plans that it can make of one, given the generator that made it.

A mutation may change results. A refactor never does.
"""

from dataclasses import replace

from tests.support.mutations.generator import COMPARISONS, JOINS, MEASURES, RAW
from tests.support.mutations.plans import (
    Aggregate,
    Binary,
    Call,
    Col,
    Dataset,
    Distinct,
    Expectation,
    Extend,
    Filter,
    In,
    Item,
    Join,
    Measure,
    Number,
    Over,
    Query,
    Read,
    Scalar,
    Select,
    Struct,
    Top,
    Union,
    copies,
    is_struct,
    own_columns,
    places,
    rewritten,
    with_columns,
)
from tests.support.mutations.spelling import before_join

MUTATIONS, REFACTORS = {}, {}
RENAMED = "_renamed"
_OTHER_SIDE = {"left": "right", "right": "left"}


def _edit(edits, kind, in_cells=False):
    """Enters a function that yields replacements for one part of that kind, in the pipeline or else in the cells."""

    def enter(change):
        def edit(plan, make):
            for at, dataset in enumerate(plan):
                for found, put in places(dataset, kind) if dataset.is_cell == in_cells else ():
                    yield from ((*plan[:at], put(new), *plan[at + 1 :]) for new in change(found, make))

        edits[change.__name__] = edit

    return enter


def _whole(edits):
    return lambda edit: edits.setdefault(edit.__name__, edit)


def _can_take(query, test):
    return {column.name for column, _ in own_columns(test)} <= set(query.names)


def _name_changed(plan, old):
    return rewritten(plan, lambda one: old + RENAMED if one == old else one)


@_edit(MUTATIONS, Number)
def another_number(number, make):
    yield Number(number.value + 1)


@_edit(MUTATIONS, Number, in_cells=True)
def another_number_in_a_cell(number, make):
    yield Number(number.value + 1)


@_edit(MUTATIONS, Binary)
def another_operator(binary, make):
    for signs in (("+", "-"), ("and", "or"), COMPARISONS):
        yield from (replace(binary, sign=sign) for sign in signs if binary.sign in signs and sign != binary.sign)


@_edit(MUTATIONS, Binary)
def operands_swapped(binary, make):
    if binary.sign in ("-", "<", ">") and binary.left != binary.right:
        yield Binary(binary.sign, binary.right, binary.left)


@_edit(MUTATIONS, Select)
def another_input(select, make):
    for column, put in own_columns(select.items):
        if column in (numbers := select.source.numbers()):
            yield from (replace(select, items=put(other)) for other in numbers if other != column)


@_edit(MUTATIONS, Select)
def names_swapped(select, make):
    *rest, first, second = (None, *select.items)
    if first and not (is_struct(first.name) or is_struct(second.name)):
        yield replace(select, items=(*rest[1:], Item(first.name, second.value), Item(second.name, first.value)))


@_edit(MUTATIONS, Read)
def another_table(read, make):
    yield from (Read(name, columns) for name, columns in RAW.items() if columns == read.columns and name != read.table)


@_edit(MUTATIONS, Measure)
def another_aggregate(measure, make):
    yield from (replace(measure, name=name) for name in MEASURES if measure.argument and name != measure.name)


@_edit(MUTATIONS, Aggregate)
def aggregate_made_distinct(aggregate, make):
    for at, item in enumerate(aggregate.items):
        if isinstance(item.value, Measure) and item.value.name in ("sum", "count") and item.value.argument:
            changed = Item(item.name, replace(item.value, distinct=True))
            yield replace(aggregate, items=(*aggregate.items[:at], changed, *aggregate.items[at + 1 :]))


@_edit(MUTATIONS, Aggregate)
def grouping_key_added(aggregate, make):
    for key in aggregate.source.numbers() if aggregate.keys else ():
        yield from [replace(aggregate, keys=(*aggregate.keys, key))] * (key not in aggregate.keys)


@_edit(MUTATIONS, Over)
def another_window(over, make):
    yield replace(over, descending=not over.descending)
    yield from [replace(over, partition=over.order, order=over.partition)] * (over.order != over.partition)


@_edit(MUTATIONS, Struct)
def fields_swapped(struct, make):
    first, second = struct.members
    yield Struct((Item(first.name, second.value), Item(second.name, first.value)))


@_edit(MUTATIONS, Query)
def filter_added(query, make):
    yield Filter(query, make.test(query))


@_edit(MUTATIONS, Filter)
def filter_removed(filter_, make):
    yield filter_.source


@_edit(MUTATIONS, (Extend, Top, Aggregate))
def filter_moved_past_a_window_limit_or_grouping(query, make):
    is_row_by_row = isinstance(query, Extend) and not isinstance(query.item.value, Over)
    if not is_row_by_row and isinstance(query.source, Filter) and _can_take(query, query.source.test):
        yield Filter(replace(query, source=query.source.source), query.source.test)


@_edit(MUTATIONS, Join)
def filter_moved_out_of_an_outer_join(join, make):
    for side in ("left", "right"):
        rows = getattr(join, side)
        if isinstance(rows, Filter) and join.kind in ("full", _OTHER_SIDE[side]) and _can_take(join, rows.test):
            yield Filter(replace(join, **{side: rows.source}), rows.test)


@_edit(MUTATIONS, Filter)
def filter_moved_into_the_on_of_an_outer_join(filter_, make):
    join = filter_.source
    if isinstance(join, Join) and join.kind != "inner" and not isinstance(filter_.test, In):
        copied = Select(join, tuple(item for item in join.items if isinstance(item.value, Col)))
        if _can_take(copied, filter_.test):
            yield replace(join, on=Binary("and", join.on, before_join(filter_.test, join)))


@_edit(MUTATIONS, Join)
def filter_moved_to_the_other_side(join, make):
    if isinstance(join.left, Filter) and _can_take(join.right, join.left.test):
        yield replace(join, left=join.left.source, right=Filter(join.right, join.left.test))


@_edit(MUTATIONS, Union)
def filter_moved_to_the_other_branch(union, make):
    first, second = union.source, union.other
    if isinstance(first.source, Filter) and _can_take(second.source, test := first.source.test):
        moved = replace(second, source=Filter(second.source, test))
        yield replace(union, source=replace(first, source=first.source.source), other=moved)


@_edit(MUTATIONS, Dataset)
def filter_moved_anywhere(dataset, make):
    for filter_, take in places(dataset, Filter):
        for query, put in places(take(filter_.source), Query):
            if _can_take(query, filter_.test) and (moved := put(Filter(query, filter_.test))) != dataset:
                yield moved


@_edit(MUTATIONS, Join)
def default_moved_into_a_side_of_an_outer_join(join, make):
    for at, item in enumerate(join.items):
        if isinstance(item.value, Call) and join.kind in ("full", _OTHER_SIDE[item.value.arguments[0].side]):
            side = item.value.arguments[0].side
            early = Item(make.name("early"), with_columns(item.value, lambda one: replace(one, side="")))
            items = (*join.items[:at], Item(item.name, Col(early.name, side=side)), *join.items[at + 1 :])
            yield replace(join, items=items, **{side: Extend(getattr(join, side), early)})


@_edit(MUTATIONS, Join)
def another_kind_of_join(join, make):
    yield from (replace(join, kind=kind) for kind in JOINS if kind != join.kind)


@_edit(MUTATIONS, Join)
def another_join_key(join, make):
    keys = join.right.numbers("right")
    yield from (replace(join, on=replace(join.on, right=key)) for key in keys if key != join.on.right)


@_edit(MUTATIONS, Join)
def other_side_of_a_self_join(join, make):
    for column, put in own_columns(join.items) if join.left.names == join.right.names else ():
        yield replace(join, items=put(replace(column, side=_OTHER_SIDE[column.side])))


@_edit(MUTATIONS, Union)
def union_against_union_all(union, make):
    yield replace(union, distinct=not union.distinct)


@_edit(MUTATIONS, Distinct)
def distinct_removed(distinct, make):
    yield distinct.source


@_edit(MUTATIONS, Top)
def another_limit_or_order(top, make):
    yield replace(top, count=top.count + 1)
    yield replace(top, order=top.order[::-1])


@_edit(MUTATIONS, (Scalar, In))
def subquery_filtered(subquery, make):
    rows = subquery.query.source
    yield replace(subquery, query=replace(subquery.query, source=Filter(rows, make.test(rows))))


@_edit(MUTATIONS, Expectation)
def expectation_warns_or_drops(expectation, make):
    yield replace(expectation, drops=not expectation.drops)


@_edit(MUTATIONS, Dataset)
def column_dropped(dataset, make):
    names = dataset.query.names
    for gone in names if len(names) > 1 else ():
        yield replace(dataset, query=Select(dataset.query, copies(name for name in names if name != gone)))


@_edit(MUTATIONS, Dataset)
def column_renamed_alone(dataset, make):
    names = dataset.query.names
    for old in names:
        items = tuple(Item(name + "_2" * (name == old), Col(name)) for name in names)
        yield replace(dataset, query=Select(dataset.query, items))


@_edit(MUTATIONS, Struct)
def field_renamed_alone(struct, make):
    first, second = struct.members
    yield Struct((first, replace(second, name="z")))


@_whole(MUTATIONS)
def dataset_removed(plan, make):
    yield from (tuple(one for one in plan if one is not gone) for gone in plan if not gone.is_cell)


@_edit(REFACTORS, Filter)
def filter_split(filter_, make):
    if isinstance(test := filter_.test, Binary) and test.sign == "and":
        yield Filter(Filter(filter_.source, test.left), test.right)


@_edit(REFACTORS, Filter)
def filters_reordered(filter_, make):
    if isinstance(inner := filter_.source, Filter):
        yield Filter(Filter(inner.source, filter_.test), inner.test)


@_edit(REFACTORS, Binary)
def operands_reordered(binary, make):
    if binary.sign in ("+", "*", "=", "and", "or") and binary.left != binary.right:
        yield Binary(binary.sign, binary.right, binary.left)


@_edit(REFACTORS, Dataset)
def columns_reordered(dataset, make):
    yield replace(dataset, query=Select(dataset.query, copies(dataset.query.names[::-1])))


@_edit(REFACTORS, Join)
def sides_of_a_join_swapped(join, make):
    # Without a side that keeps its rows, `diff` tells two reads of one table apart by their order.
    if join.kind in ("inner", "full") and make.tables_under(join.left) & make.tables_under(join.right):
        return
    on, items = with_columns((join.on, join.items), lambda one: replace(one, side=_OTHER_SIDE[one.side]))
    yield Join(_OTHER_SIDE.get(join.kind, join.kind), join.right, join.left, on, items)


@_edit(REFACTORS, Union)
def branches_of_a_union_swapped(union, make):
    if union.source != union.other:
        yield Union(union.other, union.source, union.distinct)


@_whole(REFACTORS)
def moved_into_a_temporary_view(plan, make):
    for at, dataset in enumerate(plan):
        for query, put in () if dataset.is_cell else places(dataset, Query):
            if not isinstance(query, Read):
                view = Dataset("view_new", "view", query)
                yield *plan[:at], view, put(view.read), *plan[at + 1 :]


@_whole(REFACTORS)
def moved_out_of_a_temporary_view(plan, make):
    for view in plan:
        if view.kind == "view" and not view.expectation:
            rest = tuple(one for one in plan if one is not view)
            yield rewritten(rest, lambda one, view=view: view.query if one == view.read else one)


@_whole(REFACTORS)
def view_renamed(plan, make):
    yield from (_name_changed(plan, one.name) for one in plan if one.kind == "view")


@_whole(REFACTORS)
def table_renamed_with_its_readers(plan, make):
    yield from (_name_changed(plan, one.name) for one in plan if one.kind == "table")


@_whole(REFACTORS)
def column_renamed_everywhere(plan, make):
    names = {name for one in plan if not one.is_cell for name in one.query.names}
    yield from (_name_changed(plan, name) for name in sorted(names.difference(*RAW.values())))


@_whole(REFACTORS)
def column_renamed_and_aliased_back_by_its_readers(plan, make):
    for dataset in (one for one in plan if not (one.is_cell or one.expectation)):
        old = make.pick(dataset.query.names)
        new = {name: name + RENAMED * (name == old) for name in dataset.query.names}
        query = Select(dataset.query, tuple(Item(new[name], Col(name)) for name in new))
        renamed = replace(dataset, query=query)
        changes = {dataset: renamed, dataset.read: Select(renamed.read, tuple(Item(one, Col(new[one])) for one in new))}
        yield rewritten(plan, lambda one, changes=changes: changes.get(one, one))
