"""Orders the cells from Hex's cells API, which does not promise to return them in notebook order."""

import re
from collections import Counter
from collections.abc import Sequence

from hexdlt.sources.hex.project import Cell

_READ = re.compile(r"""(?:\bFROM|\bJOIN)\s+["`]?(\w+)["`]?(?![\w.(])""", re.IGNORECASE)
_WORD = re.compile(r"\w+")


def definitions_first(cells: Sequence[Cell]) -> list[Cell]:
    """Moves each SQL cell ahead of the SQL cells that read its result. A list that is already in order is unchanged."""
    counts = Counter(cell.variables[0].lower() for cell in cells if cell.type == "SQL")
    definers = {
        name: position
        for position, cell in enumerate(cells)
        if cell.type == "SQL" and counts[name := cell.variables[0].lower()] == 1
    }

    def needs(cell: Cell) -> list[int]:
        read = (name.lower() for name in _READ.findall(cell.source) if cell.type == "SQL")
        return [definers[name] for name in read if name in definers and _may_read(cell, cells[definers[name]], name)]

    ordered: list[Cell] = []
    seen: set[int] = set()
    pending = [(position, False) for position in reversed(range(len(cells)))]
    while pending:
        position, ready = pending.pop()
        if ready:
            ordered.append(cells[position])
        elif position not in seen:
            seen.add(position)
            pending += [(position, True), *((other, False) for other in needs(cells[position]))]
    return ordered


def _may_read(reader: Cell, definer: Cell, name: str) -> bool:
    if reader.dataframe_sql:
        return True
    # If the defining query mentions its own result's name, a table has that name too, and the reader may mean that.
    return definer.connection_id == reader.connection_id and name not in _WORD.findall(definer.source.lower())
