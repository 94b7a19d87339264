"""Placeholders, which stand for text that only a run could fill in, such as `${catalog}` with no value set.

A placeholder is a valid SQL word, so the statement around it still parses. The word encodes a reason and the name of
the missing value, so code that meets it in a table's name can report what is missing.
"""

import re
from collections.abc import Callable
from enum import StrEnum

from hexdlt.model.findings import Code

MARK = "__hexdlt_"
_PLACEHOLDER = re.compile(rf"{MARK}([pisdvbutjc])((?:[0-9a-f]{{2}})*+)__", re.IGNORECASE)


class Reason(StrEnum):
    """Says why a placeholder's text is not known. The value is the letter that is written into the placeholder."""

    UNSET = "p"
    """A pipeline's parameter that has no known value."""
    NO_DEFAULT = "i"
    """Raw text from a Hex input that has no default."""
    SECRET = "s"
    COMPUTED = "d"
    """Raw text that code computes."""
    BOUND = "v"
    """A value that Hex binds as a query parameter, so it can never name a column."""
    VARIABLE = "b"
    """A bundle's variable that has no value for the chosen target, or that a workspace would look up."""
    USER = "u"
    """A fact about the user who deploys a bundle."""
    TARGET = "t"
    """A setting that differs between a bundle's targets, of which none is chosen. The name lists the targets."""
    JOB = "j"
    """A script's widget or parameter that no job gives a value."""
    SETTING = "c"
    """A Spark setting that a script reads, and that nothing sets."""


_EXPLANATIONS = {
    Reason.UNSET: "has no known value. Set it in the pipeline's configuration, or pick a bundle target that does.",
    Reason.NO_DEFAULT: "has no known value. Define it by an input with a default.",
    Reason.SECRET: "is withheld because it looks like a secret. If it is none, rename what holds it.",
    Reason.COMPUTED: "only a run can tell. Write the name out.",
    Reason.BOUND: "Hex binds as a value and not as text. Write the name out, or use sqlsafe on an input.",
    Reason.VARIABLE: "has no known value. Pick a bundle target that sets it, or add to hexdlt.yaml: "
    "databricks: {{variables: {{{variable}: VALUE}}}}",
    Reason.USER: "comes from whoever deploys the bundle. Pick a bundle target that does not need it, or add to "
    "hexdlt.yaml: databricks: {{user: NAME@EXAMPLE.COM}}",
    Reason.TARGET: "may be {name}. Add one to hexdlt.yaml: databricks: {{target: {target}}}",
    Reason.JOB: "has no known value. Give it one in the job, or add to hexdlt.yaml: "
    "databricks: {{defaults: {{parameters: {{{name}: VALUE}}}}}}",
    Reason.SETTING: "has no known value. Set it in the spark_conf of the job's cluster, or add to hexdlt.yaml: "
    "databricks: {{defaults: {{configuration: {{{name}: VALUE}}}}}}",
}


def placeholder(reason: Reason, name: str) -> str:
    return f"{MARK}{reason}{name.encode(errors='replace').hex()}__"


def has_placeholder(text: str) -> bool:
    return MARK in text and _PLACEHOLDER.search(text) is not None


def first_placeholder(text: str) -> tuple[Reason, str] | None:
    """Returns the reason and name of the first placeholder in `text`, or None if there is no placeholder."""
    match = _PLACEHOLDER.search(text) if MARK in text else None
    return (Reason(match[1].lower()), _name(match)) if match else None


def known_parts(text: str) -> list[str]:
    """The text before, between and after the placeholders."""
    return _PLACEHOLDER.split(text)[::3] if MARK in text else [text]


def placeholders_in(text: str) -> list[str]:
    return [match[0] for match in _PLACEHOLDER.finditer(text)]


def around_placeholders(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to each stretch of known text, and leaves the placeholders as they are."""
    placeholders = iter(placeholders_in(text))
    return "".join(change(part) + next(placeholders, "") for part in known_parts(text))


def is_bound_value(text: str) -> bool:
    match = _PLACEHOLDER.fullmatch(text)
    return match is not None and match[1] == Reason.BOUND


def explain(text: str) -> tuple[Code, str]:
    """Returns the code and message of the finding for a name that holds a placeholder."""
    if (cause := first_placeholder(text)) is None:
        raise ValueError(f"no placeholder in {text!r}")
    reason, name = cause[0], _without_number(cause[1])
    code = Code.DYNAMIC_CODE if reason is Reason.COMPUTED else Code.UNRESOLVED_PARAMETER
    advice = _EXPLANATIONS[reason].format(name=name, variable=name.removeprefix("var."), target=name.split(" ")[0])
    subject = "the bundle's target" if reason is Reason.TARGET else name
    return code, f"A name depends on {subject}, which {advice}"


def readable(text: str) -> str:
    """Shows each placeholder as `{name}`."""
    return _PLACEHOLDER.sub(lambda match: f"{{{_without_number(_name(match))}}}", text)


def unnumbered(text: str) -> str:
    """Returns text for a fingerprint, which must not depend on how many values were formatted before it."""
    return readable(text) if MARK in text else text


def as_written(text: str) -> str:
    """Shows each placeholder as its source would: `${name}` for a pipeline's parameter, `{{ name }}` for Hex's."""
    brackets = dict.fromkeys((Reason.UNSET, Reason.VARIABLE, Reason.USER, Reason.JOB, Reason.SETTING), ("${", "}"))
    brackets |= dict.fromkeys((Reason.BOUND, Reason.NO_DEFAULT), ("{{ ", " }}"))
    return _PLACEHOLDER.sub(lambda match: _name(match).join(brackets.get(Reason(match[1].lower()), "{}")), text)


def _without_number(name: str) -> str:
    """The number only tells apart the values that are formatted from data, and would change with any edit."""
    return re.sub(r" \(value \d+ from data\)", "", name)


def _name(match: re.Match[str]) -> str:
    return bytes.fromhex(match[2]).decode(errors="replace")
