"""The options of a read, such as a CSV file's separator. They name no column, but decide what the rows hold."""

import re
from collections.abc import Mapping, Sequence

from sqlglot.tokens import Token

from hexdlt.languages.sql.tokens import closing, word
from hexdlt.model.placeholders import as_written
from hexdlt.relational.derivation import Derivation
from hexdlt.relational.placing import decide_rows

LEFT_OUT_OPTIONS = "left out options"
"""The key in a statement's `meta` for the options that were taken out before it was parsed."""

_WITHOUT_EFFECT = re.compile(
    # Where the data is, which the graph shows already.
    r"paths?|subscribe|assign|topics?|topicid|stream(name|arn)|.*servers|service.?url|schema|rescueddatacolumn"
    # How it is fetched.
    r"|.*pertrigger|.*location|.*(partitions|timeout|timeoutms|interval|concurrency)|use\w*(notifications|events|listing)"
    r"|validateoptions|failondataloss|fetchsize|low_memory|memory_map|engine|region|queue\w+|resourcegroup|kafka\..*"
    # Who fetches it.
    r"|.*(secret|password|token|credential|connectionstring|accesskey|clientid|tenantid|arn).*|storage_options"
)
_SAME_AS = {"delimiter": "sep", "fileformat": "format"}
_DEFAULTS = {"format": "delta", "header": "false", "inferschema": "false", "multiline": "false", "sep": ","}
_MAY_BE_SHOWN = re.compile(
    r"format|header|sep|quote|escape|encoding|mode|multiline|.*value|.*filter|.*format|.*asof|(starting|ending).*"
    r"|modified.*|infer.*|ignore.*|skip.*|include.*|read.*|schema(hints|evolutionmode)|columns|nrows|sheet_name"
    r"|filenamepattern|rowtag"
)
"""Any other option may hold a secret, so only its name is shown."""


def record_options(derivation: Derivation, options: Mapping[str, str]) -> None:
    for written, text in options.items():
        key = written.lower().removeprefix("cloudfiles.")
        key = _SAME_AS.get(key, key)
        value = text.lower() if key == "format" or text.lower() in ("true", "false") else text
        if not _WITHOUT_EFFECT.fullmatch(key) and value != _DEFAULTS.get(key):
            shown = f"'{as_written(text)}'" if _MAY_BE_SHOWN.fullmatch(key) else "..."
            decide_rows(derivation, f"{as_written(written)} = {shown}", f"{key} = {value}")


def with_column_order(options: Mapping[str, str], names: Sequence[str]) -> Mapping[str, str]:
    """Adds the names in the schema of a CSV file, since they are given to its columns by position."""
    is_csv = any(key.endswith("format") and value.lower() == "csv" for key, value in options.items())
    return {**options, "columns": ", ".join(names).lower()} if is_csv and names else options


def options_in(tokens: Sequence[Token]) -> dict[str, str]:
    """Returns each `key = value` among the tokens."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {key.text: value.text for key, sign, value in triples if word(sign) == "="}


def table_options(tokens: list[Token]) -> dict[str, str]:
    """Returns the options of `FROM orders WITH (skipChangeCommits = true)`."""
    openers = (at + 1 for at in range(len(tokens) - 1) if (word(tokens[at]), word(tokens[at + 1])) == ("WITH", "("))
    return options_in([token for at in openers for token in tokens[at : closing(tokens, at)]])
