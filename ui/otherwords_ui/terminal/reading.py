"""Read a file that is named on the command line, where `-` is standard input."""

import sys
from pathlib import Path

from otherwords import OtherwordsError
from otherwords.files.decoding import decode_text
from otherwords_ui.terminal.streams import cause_of, note

STDIN = "-"


def name_of(file: str) -> str:
    return "standard input" if file == STDIN else file


def read_bytes(file: str) -> bytes:
    try:
        if file != STDIN:
            return Path(file).read_bytes()
        if sys.stdin.isatty():
            keys = "Ctrl-Z, then Enter" if sys.platform == "win32" else "Ctrl-D"
            note(f"Type the text, and end it with {keys}.")
        return sys.stdin.buffer.read()
    except OSError as error:
        raise OtherwordsError(f"cannot read {name_of(file):.200}: {cause_of(error)}") from None


def read_text(file: str) -> str:
    if text := decode_text(read_bytes(file), name_of(file)):
        return text
    raise OtherwordsError(f"{name_of(file)} is empty; give some text")
