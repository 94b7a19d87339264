"""Models of the parts of `os.path` and `pathlib` that work on text alone, without a file system."""

import posixpath
from collections.abc import Callable, Sequence

from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.operators import operate
from hexdlt.languages.python.values import Call, Library, Model, Native, Value, is_text, unknown_from
from hexdlt.model.placeholders import Reason, first_placeholder, placeholder

ROOT = placeholder(Reason.COMPUTED, "where the source is deployed")
"""The placeholder that `__file__` begins with. The file's path, as hexdlt knows it, follows."""


def in_root(path: str) -> str:
    return f"{ROOT}/{path.lstrip('/')}"


def working_folder(run: Machine) -> str:
    """Returns the working directory, which on Databricks is the folder of the running file."""
    return posixpath.dirname(in_root(run.origin.file if run.origin else ""))


def absolute(run: Machine, path: str) -> str:
    is_rooted = path.startswith("/") or ((cause := first_placeholder(path)) and path.startswith(placeholder(*cause)))
    return posixpath.normpath(path if is_rooted else posixpath.join(working_folder(run), path))


def _joined(call: Call) -> str:
    parts = [call.run.text(part) for part in call.args] or ["."]
    call.run.spend(sum(map(len, parts)) // 50)
    start = max((at for at, part in enumerate(parts) if part.startswith(ROOT)), default=0)
    return posixpath.join(*parts[start:])


def _cut(path: str, cut: Callable[[str], Value]) -> Value:
    """Applies `cut`, such as `dirname`, if the path's last part is known. A placeholder there could hold slashes."""
    return cut(path) if is_text(posixpath.basename(path)) else unknown_from([path], "a path")


def _cutting(cut: Callable[[str], Value]) -> Callable[[Call], Value]:
    return lambda call: _cut(call.run.text(call.args[0]), cut)


class Path(Model):
    name = "Path"

    def __init__(self, text: str) -> None:
        self._text = text.rstrip("/") or text

    def text(self, run: Machine) -> str:
        return self._text

    def attribute(self, run: Machine, name: str) -> Value:
        if name in ("resolve", "absolute"):
            return Native(name, lambda call: Path(absolute(run, self._text)))
        if name == "as_posix":
            return Native(name, lambda call: self._text)
        if name == "joinpath":
            return Native(name, lambda call: self.operate(run, "/", [self, *call.args]))
        if name == "parents":
            parts = self._text.split("/")
            run.spend(len(parts) * len(self._text) // 50)
            return [Path("/".join(parts[:end])) for end in range(len(parts) - 1, 0, -1)]
        return _cut(self._text, _PARTS[name]) if name in _PARTS else NotImplemented

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        if sign in ("==", "!=") and all(isinstance(one, Path) for one in operands):
            return operate(run, sign, *map(run.text, operands))
        return Path(_joined(Call(run, operands, {}))) if sign == "/" else NotImplemented


class _PathClass(Model):
    name = "Path"

    def call(self, call: Call) -> Value:
        return call.run.spread(list(call.args), lambda args: Path(_joined(Call(call.run, args, {}))))

    def attribute(self, run: Machine, name: str) -> Value:
        return Native(name, lambda call: Path(working_folder(run))) if name == "cwd" else NotImplemented


_PARTS: dict[str, Callable[[str], Value]] = {
    "name": posixpath.basename,
    "parent": lambda path: Path(posixpath.dirname(path)),
    "stem": lambda path: posixpath.splitext(posixpath.basename(path))[0],
    "suffix": lambda path: posixpath.splitext(path)[1],
}

OS_PATH = Library(
    "os.path",
    {"sep": "/"},
    abspath=lambda call: absolute(call.run, call.run.text(call.args[0])),
    basename=_cutting(posixpath.basename),
    dirname=_cutting(posixpath.dirname),
    join=_joined,
    normpath=_cutting(posixpath.normpath),
    realpath=lambda call: absolute(call.run, call.run.text(call.args[0])),
    splitext=_cutting(posixpath.splitext),
)
PATHLIB = Library("pathlib", dict.fromkeys(("Path", "PurePath", "PurePosixPath"), _PathClass()))
