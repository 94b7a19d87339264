"""Turns the bytes of a file, as people really save them, into text."""

import codecs

from hexdlt.errors import SourceError
from hexdlt.findings import Code

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(content: bytes) -> str:
    """Reads UTF-8, UTF-16 or UTF-32, drops the byte order mark, and makes every line end in a line feed."""
    encoding = _encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"The file is not valid {encoding.upper()} (byte 0x{content[error.start]:02x}). Save it as UTF-8."
        raise SourceError(Code.UNREADABLE_FILE, message, line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SourceError(Code.UNREADABLE_FILE, "The file holds NUL bytes, so it is not text. Save it as UTF-8.", line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of the first character.
    if len(content) > 1 and (content[0] == 0) != (content[1] == 0):
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return "utf-8"
