"""Recognises settings and literals that look like secrets, so that they are never stored."""

import re

MASK = "***"

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_SECRET_NAME = re.compile(
    r"password|passwd|passphrase|secret|credential|(?<![a-z])(?:jaas|sas)(?![a-z])|conn(?:ection)?[^a-z]?str"
    r"|(?:api|access|account|private|signing|encryption|license|storage|ssh|client|shared|app)[^a-z]?key"
    # These words also name ordinary things, as in `token_events`, so they count only at the end.
    r"|(?:token|(?<![a-z])(?:pw|pwd|pass|pat|auth|authorization|bearer|webhook))"
    r"(?:[^a-z](?:key|value|url|header|prod|dev|test|staging|\d+))*$"
)
# `secret_scope` says where something is, and table names are built from such settings.
_POINTER_NAME = re.compile(r"[^a-z](?:scope|table|schema|catalog|database|db|column|col|path|topic|volume|src|source)$")
_HINT = re.compile(
    r"pass|pw|secret|credential|jaas|sas|conn|key|token|pat|auth|bearer|webhook|sig|://|dapi|hxt|akia|gh._|xox|sk-"
)
_RANDOM_TEXT = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=-]{20,}")
_KEY_IN_TEXT = r"(?:password|pwd|secret|token|(?:api|account|access)[_-]?key|signature|(?<![a-z])sig)"
_SECRET_IN_TEXT = re.compile(
    rf"""(?P<kept>://[^\s/:@'"]{{1,200}}:(?=[^\s/@'"]{{1,500}}@))[^\s/@'"]+"""
    rf"""|(?P<key>{_KEY_IN_TEXT}(?:=(?:\\?['"])?|\\?['"]\s*:\s*\\?['"]))[^\s;&'"`\\*]+"""
    r"|\b(?:dapi[0-9a-f]{32}|hxt[pw]_\w{16,}|(?-i:AKIA[0-9A-Z]{16})|gh[pousr]_\w{30,}|(?:xox[abprs]|sk)-[\w-]{16,})"
    r"""|-----BEGIN [A-Z ]*PRIVATE KEY-----[^'"]*""",
    re.IGNORECASE,
)


def may_hold_secret(source: str) -> bool:
    """A quick look, so that most source is never lexed for secrets."""
    return _HINT.search(source.lower()) is not None


def is_secret_name(name: str) -> bool:
    words = _CAMEL_HUMP.sub("_", name[-200:]).lower()
    return _SECRET_NAME.search(words) is not None and _POINTER_NAME.search(words) is None


def is_secret(name: str, value: str) -> bool:
    is_random_key = name.lower().endswith("key") and _RANDOM_TEXT.fullmatch(value) is not None
    return is_random_key or is_secret_name(name) or _SECRET_IN_TEXT.search(value) is not None


def fits_header(token: str) -> bool:
    """Checked before sending, since the HTTP library quotes a header that it refuses."""
    return token.isascii() and token.isprintable() and " " not in token


def mask_within(text: str) -> str:
    """Masks what gives itself away inside a text: a password in a URL or connection string, a known kind of token."""
    return _SECRET_IN_TEXT.sub(lambda match: (match["kept"] or match["key"] or "") + masked(match[0]), text)


def bare_location(location: str) -> str:
    """A path or URL as a node's name. A query string is no part of that, and may hold a key."""
    return mask_within(location.partition("?")[0])


def masked(value: str) -> str:
    """Lines keep their numbers."""
    return MASK + "\n" * value.count("\n")
