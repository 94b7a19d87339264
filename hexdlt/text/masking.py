"""Masks the secrets in SQL and Python: the values of secret-looking settings, options and variables."""

import re

from hexdlt.text.secrets import is_secret, is_secret_name, mask_within, masked, may_hold_secret

_STRING = r"""(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_REST = r"(?P<word>`[^`\n]*`|[\w.]+)|(?P<sign>=>|\|\||\S)"
_SQL = re.compile(
    r"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|(?:(?<=;)|^)[ \t]*SET[ \t]+(?P<name>[^\s=;]+)\s*=\s*+(?P<bare>[^\n;'\"][^\n;]*)"
    rf"|{_STRING}|{_REST}",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_PYTHON = re.compile(
    rf"""(?P<comment>\#[^\n]*)|[rRbBfF]{{0,2}}(?:(?P<long>'''.*?'''|\"\"\".*?\"\"\")|{_STRING})|{_REST}""", re.DOTALL
)
_FIELD = re.compile(r"(\{[^{}]*\}+|[{}])")
_TAKE_PAIRS = frozenset({"map", "option", "options", "set", "tblproperties", "get"})


def mask_secrets(source: str, language: str) -> str:
    """Only values change, so the source parses as it did."""
    if not may_hold_secret(source):
        return source
    return _mask(source, _PYTHON if language == "python" else _SQL, in_comment=False)


def _mask(source: str, lexer: re.Pattern[str], in_comment: bool) -> str:
    pieces, done = [], 0
    calls: list[str] = []
    key = sign = ""
    hiding = False
    for token in lexer.finditer(source):
        kind = token.lastgroup or ""
        text = replacement = token[kind]
        if kind == "comment":
            replacement = text if in_comment else _mask_comment(text, lexer)
        elif kind == "bare":
            replacement = f"'{masked(text)}'" if is_secret(token["name"].strip("`'\""), text) else text
        elif kind in ("string", "long"):
            quote = text[: 3 if kind == "long" else 1]
            value = text[len(quote) : -len(quote)]
            is_pair = sign in ("=", "=>", ":") or (sign in (",", "") and bool(calls) and calls[-1] in _TAKE_PAIRS)
            hiding = (hiding and sign in ("||", "+", "")) or (is_pair and is_secret_name(key))
            within = _mask_around_fields if "f" in source[token.start() : token.start(kind)].lower() else mask_within
            replacement = quote + (masked(value) if hiding else within(value)) + quote
            key, sign = "" if hiding or sign in ("=", "=>", ":") else value, ""
        elif kind == "word":
            hiding = hiding and sign in ("||", "+")
            key, sign = text.strip("`"), ""
        elif text == "(":
            calls.append(key.rpartition(".")[2].lower())
            sign = sign if sign in ("=", "=>") else text
        else:
            calls[len(calls) - (text == ")") :] = []
            key, sign = key if not sign else "", text
        if replacement != text:
            pieces += [source[done : token.start(kind)], replacement]
            done = token.end(kind)
    return "".join([*pieces, source[done:]])


def _mask_around_fields(template: str) -> str:
    """What an f-string has in braces is code, and cutting into it would break the file."""
    return "".join(piece if piece[:1] in "{}" else mask_within(piece) for piece in _FIELD.split(template))


def _mask_comment(comment: str, lexer: re.Pattern[str]) -> str:
    """Code that is commented out, or in a MAGIC cell, keeps its secrets too."""
    opening = re.match(r"(?:--|#|/\*)(?: MAGIC)?", comment)
    start, end = (
        opening.end() if opening else 0,
        len(comment) - 2 * (comment.startswith("/*") and comment.endswith("*/")),
    )
    return comment[:start] + mask_within(_mask(comment[start:end], lexer, in_comment=True)) + comment[max(start, end) :]
