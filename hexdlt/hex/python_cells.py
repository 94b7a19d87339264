"""Finds the variables that a code cell assigns or changes, without running it."""

import ast
import re
import warnings
from collections.abc import Iterator

_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[ \t]*([A-Za-z_][\w.]*)(?:\[.*\]|\$\w+)?[ \t]*(?:=(?!=)|<<?-)", re.MULTILINE)
_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)
_CHANGES_COLUMNS = frozenset({"insert", "pop", "update"})


def variables_of(source: str) -> dict[str, bool]:
    """Each variable, and whether the cell only changes it in place."""
    tree = _parse(source) or _parse(_MAGIC.sub(r"\1pass", source))
    if tree is None:
        # R, or Python that does not parse.
        return dict.fromkeys(_ASSIGNMENT.findall(source), False)
    variables = {name: False for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    for node in _module_level(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            variables[node.id] = False
        elif isinstance(node, ast.alias):
            variables[node.asname or node.name] = False
        elif (changed := _changed_in_place(node)) is not None:
            variables.setdefault(changed, True)
    return variables


def _parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _module_level(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, _OWN_SCOPE))


def _changed_in_place(node: ast.AST) -> str | None:
    target: ast.expr
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        target = node
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        in_place = any(k.arg == "inplace" and getattr(k.value, "value", True) for k in node.keywords)
        if not in_place and node.func.attr not in _CHANGES_COLUMNS:
            return None
        target = node.func
    else:
        return None
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None
