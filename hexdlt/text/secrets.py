"""Recognises settings and literals that look like secrets, so that they are never stored."""

import re

MASK = "***"

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_SECRET_NAME = re.compile(
    r"password|passwd|passphrase|secret|credential|apikey|accesskey"
    r"|(?<![a-z])(?:pwd|pass|token|sas|jaas|pat|auth|authorization|bearer|webhook)(?![a-z])"
    r"|(?:api|access|account|private|signing|encryption|license|storage|ssh|client|shared|app)[^a-z]?key"
    r"|conn(?:ection)?[^a-z]?str"
)
# `secret_scope` and `token_table` say where something is, and table names are built from such settings.
_POINTER_NAME = re.compile(r"[^a-z](?:scope|table|schema|catalog|database|column|col|path|topic|volume)$")
_IN_CONNECTION_STRING = "|".join(
    rf"(?<=[;?&'\"]{name}=)" for name in "password pwd secret token accountkey sharedaccesskey sig".split()
)
_SECRET_VALUE = re.compile(
    r"(?<=://)[^\s/:@'\"]+:[^\s/@'\"]+(?=@)"
    rf"|(?:{_IN_CONNECTION_STRING})[^\s;&'\"`]+"
    r"|\bdapi[0-9a-f]{32}\b|\bhxt[pw]_\w{16,}|\b(?-i:AKIA[0-9A-Z]{16})\b|\bgh[pousr]_\w{30,}|\bxox[abprs]-[\w-]{10,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^'\"]*",
    re.IGNORECASE,
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_SETTINGS_IN_SOURCE = (
    re.compile(
        rf"\bSET[ \t]+(?P<name>[\w.`\"'-]{{1,200}})[ \t]*=[ \t]*(?P<value>{_STRING}|[^\n;]+)", re.IGNORECASE | re.DOTALL
    ),
    re.compile(rf"(?<![\w.])(?P<name>[\w.]{{1,200}}+)`?\s*=>\s*(?P<value>{_STRING})", re.DOTALL),
    re.compile(rf"""['"](?P<name>[\w-]+\.[\w.-]{{1,200}})['"]\s*[=,]\s*(?P<value>{_STRING})""", re.DOTALL),
)


def is_secret_name(name: str) -> bool:
    words = _CAMEL_HUMP.sub("_", name).lower()
    return _SECRET_NAME.search(words) is not None and _POINTER_NAME.search(words) is None


def is_secret(name: str, value: str) -> bool:
    return is_secret_name(name) or _SECRET_VALUE.search(value) is not None


def mask_secrets(source: str) -> str:
    """Masks the values of secret-looking settings and options in pipeline source. Lines keep their numbers."""
    for pattern in _SETTINGS_IN_SOURCE:
        source = pattern.sub(_mask_setting, source)
    return _SECRET_VALUE.sub(lambda match: _masked(match[0]), source)


def _mask_setting(match: re.Match[str]) -> str:
    if not is_secret_name(match["name"].strip("`'\"")):
        return match[0]
    return f"{match[0].removesuffix(match['value'])}'{_masked(match['value'])}'"


def _masked(value: str) -> str:
    return MASK + "\n" * value.count("\n")
