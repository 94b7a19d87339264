"""The slow way to load YAML, for what the fast loader refuses."""

import re
from itertools import chain
from typing import Any

import yaml

from hexdlt.errors import SourceError
from hexdlt.findings import Code
from hexdlt.text.yaml_loading import MAX_DEPTH, MAX_VALUES

_YAML_1_1_ONLY = {"tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:bool", "tag:yaml.org,2002:value"}


class _Loader(yaml.SafeLoader):
    """Reads scalars as the fast loader does. It is pure Python because the C loader crashes on deep nesting."""

    def construct_document(self, node: yaml.Node) -> Any:
        if _expanded_size(node, {}) > MAX_VALUES:
            raise SourceError(Code.TOO_LARGE, "The YAML repeats its aliases too often.")
        return super().construct_document(node)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        """JSON writes an emoji as two escapes, which must become one character."""
        text = str(super().construct_scalar(node))
        return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _expanded_size(node: yaml.Node, sizes: dict[yaml.Node, int]) -> int:
    """How many values there are once every alias is written out, which is what any reader of them will see."""
    if node not in sizes:
        # Until it is counted, it counts as too many, so a value that holds itself is refused too.
        sizes[node] = MAX_VALUES
        parts = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes[node] = 1 if isinstance(node, yaml.ScalarNode) else 1 + sum(_expanded_size(one, sizes) for one in parts)
    return sizes[node]


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag not in _YAML_1_1_ONLY]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(?:true|false)$", re.IGNORECASE), list("tTfF"))
_Loader.add_multi_constructor("", lambda loader, tag, node: None)


class _UniqueKeyLoader(_Loader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
            if key.value in seen:
                message = f"The key {key.value[:80]} is given twice, and the first would be lost. Merge the two."
                raise SourceError(Code.UNREADABLE_FILE, message, key.start_mark.line + 1)
            seen.add(key.value)
        return node


def load_leniently(text: str, unique_keys: bool = False) -> Any:
    """Several documents come back as a list."""
    try:
        loader = _UniqueKeyLoader if unique_keys else _Loader
        documents = [document for document in yaml.load_all(text, loader) if document is not None]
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


def is_shallow(text: str) -> bool:
    """False for YAML that breaks off before that can be told."""
    depth = 0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise SourceError(Code.TOO_LARGE, "The YAML nests too deeply.")
    except yaml.YAMLError:
        return False
    return True


def _malformed(cause: str, line: int | None) -> SourceError:
    return SourceError(Code.UNREADABLE_FILE, f"The file is not valid YAML: {cause}.", line)
