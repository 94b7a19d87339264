"""An edit that an agent proposes, and how it is applied to a temporary copy."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hexdlt.files import read_text
from hexdlt.model.errors import HexdltError, SourceError


class Edit(BaseModel):
    """A change to one file. Give `old_text` with `new_text`, or `content`, or `delete`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    path: str = Field(min_length=1, description="The file: absolute, or relative as in the answers of other tools.")
    old_text: str | None = Field(None, min_length=1, description="The exact text to replace. It must occur once.")
    new_text: str | None = Field(None, description="What replaces `old_text`.")
    replace_all: bool = Field(False, description="Replace every occurrence of `old_text`.")
    content: str | None = Field(None, description="The whole new text of the file, which may be a new file.")
    delete: bool = Field(False, description="Delete the file.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = (self.old_text is not None, self.content is not None, self.delete)
        if sum(forms) != 1 or (self.old_text is None) != (self.new_text is None):
            raise ValueError("give exactly one of: old_text with new_text, content, and delete")
        return self


def apply_edit(edit: Edit, copy: Path) -> None:
    """Makes the edit in `copy`, which stands for the file at its path."""
    if edit.content is None and not copy.is_file():
        raise HexdltError(f"There is no file {edit.path} to edit. To add one, give its content.")
    try:
        if edit.delete:
            copy.unlink()
            return
        text = _replaced(edit, read_text(copy)) if edit.content is None else edit.content
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(text.encode(errors="backslashreplace"))
    except SourceError as error:
        raise HexdltError(f"{edit.path}: {error}") from None
    except OSError as error:
        raise HexdltError(f"The edit of {edit.path} cannot be tried: {error.strerror}.") from None


def _replaced(edit: Edit, text: str) -> str:
    # Reading has made the file's lines end in line feeds.
    old, new = ((one or "").replace("\r\n", "\n") for one in (edit.old_text, edit.new_text))
    if not (count := text.count(old)):
        raise HexdltError(f"old_text does not occur in {edit.path}. Copy it from the file, with its white space.")
    if count > 1 and not edit.replace_all:
        raise HexdltError(f"old_text occurs {count:,} times in {edit.path}. Make it longer, or set replace_all.")
    return text.replace(old, new)
