"""A piece of code, with its place in a file."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Statement:
    """One statement of SQL, or one cell or file of Python."""

    file: str
    line: int
    text: str
    """As written: parameters are filled in only while it is analysed."""
    language: str = "sql"
    lines_match: bool = True
    code_line: int | None = None
    """A Jupyter notebook's own lines are those of its JSON. So this counts through its code cells instead."""

    @property
    def place(self) -> tuple[str, int]:
        """Tells it from the other statements of its source."""
        return self.file, self.code_line or self.line

    def locate(self, line: int) -> int:
        return self.line + line - 1 if self.lines_match else self.line

    def at(self, line: int, text: str) -> "Statement":
        """The statement that begins at one of its own lines."""
        return replace(self, line=self.locate(line), code_line=self.code_line and self.code_line + line - 1, text=text)
