"""What the terminal and the report both say of personal data."""

from hexdlt.model.display import plural
from hexdlt.queries.estate.results import Form, Sensitive

_FORMS = {"as_is": "shown as it is", "filtered": "only filtered on"}


def form_text(form: Form) -> str:
    return _FORMS.get(form, form)


def exposure_verdict(apps: int) -> str:
    """`apps` is how many published apps show personal data unmasked."""
    if apps:
        return f"Personal data is shown unmasked in {plural(apps, 'published app')}."
    return "As far as it is traced, no published app shows personal data unmasked."


def unmatched_warnings(answer: Sensitive) -> list[str]:
    return [f"The pattern {one} matches no known column." for one in answer.unmatched]
