"""Builds the report: one HTML file that needs no network. The files in `scripts/` draw it from the data packed here."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from hexdlt.exporters.page.answers import Answers, packed_answers
from hexdlt.exporters.page.code import Code
from hexdlt.exporters.page.graph import packed_graph
from hexdlt.queries.graph_index import GraphIndex
from hexdlt.sources.kind import Source

__all__ = ["Answers", "report_page"]

# The scripts are joined in this order, since each builds on those before it.
_SCRIPTS = (
    *("graph", "reach", "impact", "recipe"),
    *("elements", "address", "tables", "code"),
    *("names", "picture", "layout", "cards", "canvas", "recipe_view", "panel"),
    *("home", "project", "answers", "search", "keys", "main"),
)


def report_page(index: GraphIndex, sources: Sequence[Source], answers: Answers) -> str:
    """Returns the report's HTML.

    Args:
        index: The lineage to show.
        sources: The parsed sources, which have the code and the apps' layouts.
        answers: What the pages about the whole estate show.
    """
    script, style = "\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS), _asset("style.css")
    code = Code(index.graph, sources)
    positions = {key: position for position, key in enumerate(index.graph.nodes)}
    pages = packed_answers(answers, positions)
    # Only the graph is parsed when the page opens.
    data = {"graph": packed_graph(index, sources, code, answers.findings), "code": code.packed(), "answers": pages}
    data["graph"]["counts"] = {name: page["count"] for name, page in pages.items()}
    policy = f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:"
    texts = {name: _embedded(value) for name, value in data.items()}
    return Template(_asset("page.html")).substitute(texts, policy=policy, style=style, script=script)


def _embedded(value: object) -> str:
    # With every `<` escaped, nothing that a user wrote can close the element that holds the data.
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
