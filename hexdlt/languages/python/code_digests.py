"""Hashes a function's code, so that a UDF's fingerprint follows its body and not its layout or its variables' names."""

import ast
from typing import Any

from hexdlt.model.digests import text_digest

_NOT_BEHAVIOUR = frozenset({"annotation", "ctx", "decorator_list", "kind", "returns", "type_comment", "type_params"})


def code_digest(function: ast.FunctionDef | ast.Lambda) -> tuple[int, list[str]]:
    """Returns the digest of a function's code, and the outer variables that it reads, in order of first use.

    Every variable is hashed by that order, so the caller must add what the outer ones hold.
    """
    if not hasattr(function, "hashed"):
        function.hashed = _hashed(function)  # type: ignore[union-attr]
    hashed: tuple[int, list[str]] = function.hashed  # type: ignore[union-attr]
    return hashed


def _hashed(function: ast.FunctionDef | ast.Lambda) -> tuple[int, list[str]]:
    body = function.body if isinstance(function.body, list) else [ast.Return(function.body)]
    words: list[str] = []
    numbers: dict[str, int] = {}
    own = set()
    pending: list[Any] = [body, function.args]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.Name | ast.arg):
            name = part.id if isinstance(part, ast.Name) else part.arg
            words.append(f"${numbers.setdefault(name, len(numbers))}")
            own |= {name} if isinstance(part, ast.arg) or isinstance(part.ctx, ast.Store) else set()
        elif isinstance(part, list):
            kept = [item for item in part if not _is_docstring(item)]
            words.append(f"[{len(kept)}")
            pending += reversed(kept)
        elif isinstance(part, ast.AST):
            words.append(type(part).__name__)
            pending += (value for key, value in ast.iter_fields(part) if key not in _NOT_BEHAVIOUR)
        else:
            words.append(hex(part) if type(part) is int else repr(part))
    return text_digest(" ".join(words)), [name for name in numbers if name not in own]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
