"""One row of a table as a line of CSV."""

import csv
import io
from collections.abc import Iterable

from otherwords.files.spreadsheet import safe_cell
from otherwords_ui.terminal.escapes import json_text


def cell_text(value: object) -> str:
    """Text as it is, nothing as an empty cell, and any other value as JSON."""
    return value if isinstance(value, str) else "" if value is None else json_text(value)


def csv_line(values: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    # Written with CRLF, since the writer quotes only the line ends that it uses itself.
    csv.writer(line, delimiter=delimiter).writerow(safe_cell(cell_text(each)) for each in values)
    return line.getvalue().removesuffix("\r\n") + "\n"
