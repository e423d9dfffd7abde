"""How results are written. Each is an opening, known from the input alone, and then one line."""

import itertools
from collections.abc import Sequence
from typing import Protocol

from otherwords_ui.batch.answering import Result
from otherwords_ui.batch.table import Row, Table, names_beside
from otherwords_ui.terminal.escapes import json_text
from otherwords_ui.terminal.lines import csv_line


class Layout(Protocol):
    header: str
    good_ending: str
    """How the line of a row with no error ends."""

    def opening(self, row: Row) -> str: ...

    def closing(self, result: Result) -> str: ...


class CsvLayout:
    def __init__(self, table: Table, added: Sequence[str], delimiter: str, *, mark: bool) -> None:
        self._width, self._added, self._delimiter = len(table.columns), len(added), delimiter
        names = [*table.columns, *names_beside(table.columns, [*added, "error"])]
        self.header = ("\ufeff" if mark else "") + csv_line(names, delimiter)
        self.good_ending = f"{delimiter}\n"

    def opening(self, row: Row) -> str:
        cells = [row.cells.get(position) for position in range(self._width)]
        return csv_line([*cells, None], self._delimiter).removesuffix("\n")

    def closing(self, result: Result) -> str:
        return csv_line([*(result.values or [None] * self._added), result.error], self._delimiter)


class JsonLayout:
    def __init__(self, table: Table, added: Sequence[str]) -> None:
        self._keys = _distinct(table.columns)
        self._added = names_beside(self._keys, [*added, "error"])
        self.header = ""
        self.good_ending = ": null}\n"

    def opening(self, row: Row) -> str:
        if not row.cells:
            return "{"
        # The source keeps what parsing would change, such as 1.10.
        cells = {self._keys[position]: cell for position, cell in row.cells.items()}
        return (row.source or json_text(cells)).removesuffix("}") + ", "

    def closing(self, result: Result) -> str:
        values = [*(result.values or [None] * (len(self._added) - 1)), result.error]
        return json_text(dict(zip(self._added, values, strict=True))).removeprefix("{") + "\n"


def _distinct(columns: Sequence[str]) -> list[str]:
    """An object cannot hold a key twice, so a repeated name gets a number."""
    keys: list[str] = []
    for name in columns:
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        unused = (each for each in numbered if each not in keys and each not in columns)
        keys.append(next(unused) if name in keys else name)
    return keys
