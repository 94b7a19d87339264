"""Turns the bytes of a file into text."""

from json import detect_encoding

from hexdlt.model.errors import SourceError
from hexdlt.model.findings import Code


def decode(content: bytes) -> str:
    """Reads UTF-8, UTF-16 or UTF-32, drops the byte order mark, and makes every line end in a line feed."""
    try:
        # `detect_encoding` knows only these three, so it never mistakes a damaged file for some other encoding.
        text = content.decode(detect_encoding(content))
    except UnicodeDecodeError as error:
        message = f"The file is not valid {error.encoding.upper()} (byte 0x{error.object[error.start]:02x})."
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(Code.UNREADABLE_FILE, f"{message} Save it as UTF-8.", line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SourceError(Code.UNREADABLE_FILE, "The file holds NUL bytes, so it is not text. Save it as UTF-8.", line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
