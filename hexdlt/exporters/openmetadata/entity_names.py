"""Makes names valid for OpenMetadata, and joins them into fully qualified names (FQNs, or full names)."""

import re
from collections.abc import Iterable

MAX_NAME = 256

# These are escaped as OpenMetadata's own connectors escape them, so that its UI shows the original.
_RESERVED = {"::": "colon", ">": "arrow", '"': "quote", "\n": "newline", "\r": "carriage_return", "\t": "tab"}
_INVALID = re.compile(r'::|[>"\x00-\x1f]')


def valid_name(name: str) -> str:
    escaped = _INVALID.sub(lambda match: f"__reserved__{_RESERVED[match[0]]}__" if match[0] in _RESERVED else "_", name)
    return escaped[:MAX_NAME] or "_"


def unique_names(names: Iterable[str]) -> list[str]:
    """Makes names valid, and unique ignoring case as the server requires of columns: `a, A` becomes `a, A_2`."""
    taken: set[str] = set()
    result = []
    for name in map(valid_name, names):
        candidate, count = name, 1
        while candidate.lower() in taken:
            count += 1
            candidate = f"{name[: MAX_NAME - len(str(count)) - 1]}_{count}"
        taken.add(candidate.lower())
        result.append(candidate)
    return result


def fqn(*parts: str) -> str:
    return ".".join(f'"{part}"' if "." in part else part for part in parts)
