"""The stages, and the JSON document that each one stores."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from hexdlt.engine.assembly import assemble
from hexdlt.engine.fingerprint import analysis_fingerprint
from hexdlt.model.findings import Finding
from hexdlt.model.graph import Fragment
from hexdlt.model.keys import content_hash
from hexdlt.model.summary import count
from hexdlt.sources.analysis import Analysis

T = TypeVar("T")


class Stage(StrEnum):
    RAW = "raw_exports"
    PARSED = "parsed_cells"
    TABLES = "resolved_tables"
    MODELS = "data_models"
    EDGES = "lineage_edges"
    PUBLISHED = "openmetadata"


ANALYSED = (Stage.TABLES, Stage.MODELS, Stage.EDGES)
"""Three views of one analysis. They are always written together, with the dependencies and the outline."""
DEPENDENCIES = "footprint"
OUTLINE = "outline"


@dataclass(frozen=True, slots=True)
class Failure:
    stage: Stage
    message: str
    finding: Finding | None = None


class Document(NamedTuple):
    basis: str
    content: str

    @property
    def digest(self) -> str:
        return content_hash(self.content)


def basis_of(upstream_digest: str) -> str:
    """A stage is made from the one before it, by one build of hexdlt."""
    return f"{analysis_fingerprint()}:{upstream_digest}"


def dump(value: object, kind: Any = None) -> str:
    # Through `json`, which escapes what a database would refuse: NUL, and half of a surrogate pair.
    return json.dumps(_adapter(kind or type(value)).dump_python(value), separators=(",", ":"), default=str)


def load(content: str, kind: type[T]) -> T:
    value: T = _adapter(kind).validate_python(json.loads(content))
    return value


def load_fragment(content: str) -> Fragment:
    """A question loads thousands, and pydantic's own parser saves a quarter of that."""
    try:
        fragment: Fragment = _adapter(Fragment).validate_json(content)
    except ValidationError:
        # It refuses half of a surrogate pair.
        return load(content, Fragment)
    return fragment


def analysis_documents(analysis: Analysis, basis: str) -> dict[str, Document]:
    models = {node.id: [[column.name, column.type] for column in node.columns] for node in analysis.fragment.nodes}
    contents = {
        Stage.TABLES: dump(analysis.resolutions, tuple[Any, ...]),
        Stage.MODELS: dump(models),
        Stage.EDGES: dump(analysis.fragment),
        DEPENDENCIES: dump(analysis.dependencies),
        OUTLINE: outline_of(analysis.fragment),
    }
    return {stage: Document(basis, content) for stage, content in contents.items()}


def outline_of(fragment: Fragment) -> str:
    """Its counts, its findings by code, and its nodes without their columns. One that it only reads has no inputs."""
    nodes = [(node, node.inputs) for node in fragment.nodes], [(node, None) for node in fragment.externals]
    rows = [(n.id, n.kind, n.name, n.label, n.service, inputs) for group in nodes for n, inputs in group]
    codes = Counter(finding.code for finding in fragment.findings)
    return json.dumps([count(assemble([fragment]).nodes.values()), codes, rows], separators=(",", ":"))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
