"""Finds the edits to code that is not followed. They may change any number, though the lineage stays the same."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from sqlglot.tokens import Token

from hexdlt.languages.sql.dialects import DATABRICKS
from hexdlt.languages.sql.routines import defines_function
from hexdlt.languages.sql.tokens import STRINGS, split_statements, top_level, word
from hexdlt.model.errors import SourceError
from hexdlt.model.findings import STAR_OVER_UNKNOWN, Code
from hexdlt.model.graph import Kind, Node
from hexdlt.model.placeholders import has_placeholder
from hexdlt.model.rows import Restricted, steps_of
from hexdlt.model.terms import CONSTANT, Term
from hexdlt.queries.diff.code_behind import CodeBehind
from hexdlt.queries.diff.versions import Version

_GAPS = (Code.DYNAMIC_CODE, Code.UNKNOWN_COLUMNS, Code.UNRESOLVED_PARAMETER, Code.TOO_LARGE, Code.INTERNAL_ERROR)
_MAY_BE_ASIDE = re.compile(r"(?i)\b(?:FUNCTION|MACRO|TRUNCATE|MASK|ROW\s+FILTER)\b")

_Asides = dict[tuple[bool, str], set[str]]
"""The code of some statements, by whether they are about a function or else a table, and by its bare name."""


def unfollowed_edits(old: Version, new: Version, told: Collection[str]) -> Iterator[tuple[Node, str]]:
    """Yields each node that such an edit may bear on, with the reason."""
    edited = {key for key in old.by_id.keys() | new.by_id.keys() if old.by_id.get(key) != new.by_id.get(key)}
    was, now = _asides(old, edited), _asides(new, edited)
    asides = sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key))
    before, after = CodeBehind(old), CodeBehind(new)
    for key, info in new.index.source_of.items():
        node = new.nodes[key]
        if key in told or key not in old.index.source_of or node.kind is Kind.PROJECT:
            continue
        if reason := next(filter(None, (_bearing(*aside, node, new, after) for aside in asides)), None):
            yield node, reason
        elif info.source_id in edited:
            earlier = old.nodes[key]
            if (_has_gap(node, new) or _has_gap(earlier, old)) and before.of(earlier) != after.of(node):
                yield node, "Its code is edited and is only partly traced, so its numbers may change."
            elif node.cell_type == "SQL" and before.of_template(earlier) != after.of_template(node):
                yield node, "It takes a value from Python that is edited, so its numbers may change."


def _has_gap(node: Node, version: Version) -> bool:
    findings = (one for one in version.index.findings.get(node.id, ()) if one.message != STAR_OVER_UNKNOWN)
    is_reported = node.failed or any(one.code in _GAPS or not node.inputs for one in findings)
    return is_reported or (node.cell_type != "SQL" and _holds_computed_text(node))


def _holds_computed_text(node: Node) -> bool:
    """Whether a value that only a run can tell is formatted into its SQL, as in `f"day > '{start}'"`."""
    pending = [term for column in node.columns for term in column.recipe.terms if isinstance(term, Term)]
    pending += (term for step in steps_of(node.rows) if isinstance(step, Restricted) for term in step.terms)
    seen = set()
    while pending:
        if id(term := pending.pop()) not in seen:
            seen.add(id(term))
            pending += term.operands
            if term.operation is CONSTANT and isinstance(term.detail, str) and has_placeholder(term.detail):
                return True
    return False


def _bearing(is_function: bool, name: str, node: Node, version: Version, code: CodeBehind) -> str | None:
    if not is_function:
        is_meant = node.kind is Kind.TABLE and node.name.lower().rpartition(".")[2] == name
        return "A statement that empties it, or sets its mask or row filter, is edited." if is_meant else None
    if name not in version.text(node).lower():
        return None
    call = re.compile(rf"(?i)(?<!\w){re.escape(name)}`? ?\(|(?:MASK|FILTER) (?:\w+ ?\. ?)*{re.escape(name)}\b")
    return f"It calls the function {name}, which is edited." if any(map(call.search, code.of(node))) else None


def _asides(version: Version, source_ids: Collection[str]) -> _Asides:
    """Returns the statements that bear on numbers and give no lineage, such as CREATE FUNCTION and TRUNCATE."""
    found: _Asides = {}
    sources = (source for key, source in version.by_id.items() if key in source_ids)
    for statement in (one for source in sources for one in source.own_statements() if one.language == "sql"):
        with suppress(SourceError):
            for tokens in split_statements(statement.text, DATABRICKS) if _MAY_BE_ASIDE.search(statement.text) else ():
                if tokens and (aside := _aside(tokens)):
                    found.setdefault(aside[:2], set()).add(aside[2])
    return found


def _aside(tokens: list[Token]) -> tuple[bool, str, str] | None:
    words = [word(token) for token in tokens]
    if defines_function(tokens) and "(" in words:
        return True, tokens[words.index("(") - 1].text.lower(), _definition(tokens[words.index("(") :])
    if (words[0] == "TRUNCATE" or (words[0] == "ALTER" and {"MASK", "FILTER"} & set(words))) and len(words) > 1:
        end = 1 + (words[1] == "TABLE")
        while words[end + 1 : end + 2] == ["."]:
            end += 2
        if end < len(tokens):
            return False, tokens[end].text.lower(), " ".join(token.text.lower() for token in tokens[end:])
    return None


def _definition(tokens: list[Token]) -> str:
    """Spells a function from its parameters on, without their names and its comments."""
    starts = (at for at in top_level(tokens, 1) if at == 1 or word(tokens[at - 1]) == ",")
    numbers = {tokens[at].text.lower(): f"${number}" for number, at in enumerate(starts)}
    comments = {
        at for at in range(len(tokens) - 1) if word(tokens[at]) == "COMMENT" and tokens[at + 1].token_type in STRINGS
    }
    kept = (token for at, token in enumerate(tokens) if at not in comments and at - 1 not in comments)
    return " ".join(
        one.text if one.token_type in STRINGS else numbers.get(one.text.lower(), one.text.lower()) for one in kept
    )
