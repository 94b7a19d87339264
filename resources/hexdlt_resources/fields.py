"""What the resources' fields have in common: each may come from the environment, and some are secret."""

import os
from typing import Any

import dagster as dg
from pydantic import Field

from hexdlt.clients.http import Token
from hexdlt.model.errors import SettingsError


def secret(description: str) -> Any:
    # Dagster's own mark for secrets is not used: the launchpad would send its asterisks back as the value.
    return Field(default=None, description=description, repr=False)


def require_variable(field: str | None, name: str) -> None:
    """Refuses a secret that is written out, since Dagster shows a resource's config and stores it with each run."""
    if field is not None and not isinstance(field, dg.EnvVar):
        raise SettingsError(f"Give {name} as a dagster.EnvVar. Dagster would show and store the value itself.")


def variable_if_set(name: str) -> dg.EnvVar | None:
    """Dagster starts no run if an `EnvVar` is unset, even a run that reads folders and needs no token."""
    return dg.EnvVar(name) if os.environ.get(name) else None


def value_of(field: str | None) -> str | None:
    """Returns the value of a field, which before a run may still be an `EnvVar`."""
    if not isinstance(field, dg.EnvVar):
        return field
    if not (value := field.get_value()):
        raise SettingsError(f"Set {field.env_var_name}, which one of hexdlt's resources names.")
    return value


def token_of(value: str | None, usual_variable: str, resource: str) -> Token:
    usual = Token.in_environment(usual_variable)
    return usual if value in (None, usual.value) else Token(f"the token of {resource}", value or "")
