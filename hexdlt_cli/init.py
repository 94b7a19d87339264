"""`hexdlt init`."""

from importlib.resources import files
from pathlib import Path

from hexdlt.errors import HexdltError


def write_settings(file: Path) -> None:
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write((files("hexdlt_cli") / "settings_template.yaml").read_text(encoding="utf-8"))
    except FileExistsError:
        raise HexdltError(f"{file} exists already, and is left as it is.") from None
    except OSError as error:
        raise HexdltError(f"{file} cannot be written: {error.strerror}.") from None
