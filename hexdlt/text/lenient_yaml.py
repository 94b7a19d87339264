"""The slow way to load YAML, for what the fast loader refuses."""

import re
from typing import Any

import yaml

from hexdlt.errors import SourceError
from hexdlt.findings import Code

_YAML_1_1_ONLY = {"tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:bool", "tag:yaml.org,2002:value"}


class _Loader(yaml.SafeLoader):
    """Reads scalars as the fast loader does. It is pure Python because the C loader crashes on deep nesting."""


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in _YAML_1_1_ONLY]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(?:true|false)$", re.IGNORECASE), list("tTfF"))
_Loader.add_multi_constructor("", lambda loader, tag, node: None)


def load_leniently(text: str) -> Any:
    """Several documents come back as a list."""
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = " ".join(filter(None, (error.problem, error.context)))
        raise _malformed(cause, mark.line + 1 if mark else None) from None
    except yaml.reader.ReaderError as error:
        raise _malformed("it holds a control character", text.count("\n", 0, error.position) + 1) from None
    except ValueError:
        raise _malformed("a value does not fit its type", None) from None
    except RecursionError:
        raise SourceError(Code.TOO_LARGE, "The YAML nests too deeply.") from None
    return documents[0] if len(documents) == 1 else documents or None


def _malformed(cause: str, line: int | None) -> SourceError:
    return SourceError(Code.UNREADABLE_FILE, f"The file is not valid YAML: {cause}.", line)
