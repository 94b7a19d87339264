"""A piece of code, with its place in a file."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Statement:
    """One statement of SQL, or one cell or file of Python."""

    file: str
    line: int
    text: str
    """The code as written. Parameters are filled in only during analysis."""
    language: str = "sql"
    lines_match: bool = True
    """Whether each line of `text` is one line of the file."""
    code_line: int | None = None
    """In a Jupyter notebook, the line counted through the code cells, since the file's own lines are JSON."""

    @property
    def place(self) -> tuple[str, int]:
        """The file and line that tell this statement from the others of its source."""
        return self.file, self.code_line or self.line

    def locate(self, line: int) -> int:
        return self.line + line - 1 if self.lines_match else self.line

    def at(self, line: int, text: str) -> "Statement":
        """Returns a statement with the given text, which starts at `line` of this statement (counted from 1)."""
        return replace(self, line=self.locate(line), code_line=self.code_line and self.code_line + line - 1, text=text)
