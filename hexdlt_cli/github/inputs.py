"""Reads the action's inputs, and what the runner says of the run, from the environment."""

import os
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from hexdlt.model.errors import HexdltError

Model = TypeVar("Model", bound=BaseModel)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Inputs(BaseModel):
    """`action.yml` describes each, and gives its default."""

    folder: str = Field(min_length=1)
    paths: Annotated[list[str], BeforeValidator(_lines)]
    config: str
    fail_on: Annotated[list[Literal["breaks", "unchecked", "affected"]], BeforeValidator(_words)]
    base: str
    comment: Literal["always", "changes", "never"]
    name: str
    annotate: bool
    author: str = Field(min_length=1)


class Runner(BaseModel):
    """See https://docs.github.com/actions/reference/variables-reference."""

    github_api_url: str
    github_server_url: str
    github_repository: str
    github_run_id: int
    github_event_path: Path
    github_output: Path
    github_step_summary: Path
    runner_temp: Path

    @property
    def run_url(self) -> str:
        return f"{self.github_server_url}/{self.github_repository}/actions/runs/{self.github_run_id}"


def from_environment(model: type[Model], prefix: str = "") -> Model:
    variables = {name: f"{prefix}{name}".upper() for name in model.model_fields}
    try:
        return model(**{name: os.environ[one].strip() for name, one in variables.items() if one in os.environ})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "missing":
            raise HexdltError(f"{variables[name]} is not set. Only the GitHub Action runs this command.") from None
        subject = f"The input {name.replace('_', '-')}" if prefix else variables[name]
        raise HexdltError(f"{subject} cannot be {fault['input']!r}. {fault['msg']}.") from None
