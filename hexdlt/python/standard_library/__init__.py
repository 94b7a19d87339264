"""The parts of the standard library, and of its like, that names are built with."""

from hexdlt.python.builtin_functions import BUILTINS
from hexdlt.python.standard_library import callables, documents, iteration, records
from hexdlt.python.standard_library.file_paths import OS_PATH, PATHLIB, working_folder
from hexdlt.python.standard_library.patterns import FNMATCH, RE
from hexdlt.python.values import Library, Value

_LIBRARIES = [
    *(library for module in (callables, documents, iteration, records) for library in module.LIBRARIES),
    Library("builtins", BUILTINS),
    Library("os", {"path": OS_PATH, "sep": "/"}, getcwd=lambda call: working_folder(call.run)),
    FNMATCH,
    OS_PATH,
    PATHLIB,
    RE,
]
STANDARD_LIBRARY: dict[str, Value] = {library.name: library for library in _LIBRARIES}
STANDARD_LIBRARY["concurrent"] = Library("concurrent", {"futures": STANDARD_LIBRARY["concurrent.futures"]})
