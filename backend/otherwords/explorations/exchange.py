"""Files in and out: the exploration file, CSV, and whatever else can be opened."""

import csv
import io
import json
import re
from collections.abc import Iterable

import pydantic_core

from otherwords.errors import OtherwordsError
from otherwords.explorations.decoding import decode_exploration
from otherwords.explorations.encoding import encode_exploration
from otherwords.explorations.responses import from_responses, is_response
from otherwords.explorations.tree import Exploration, ReplyNode, TokenNode
from otherwords.files.spreadsheet import safe_cell
from otherwords.model.table import COLUMNS, record_row
from otherwords.prompts.chat import Message
from otherwords.prompts.messages import read_conversation

FORMAT = "otherwords-exploration"
VERSION = 1
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)  # As copied from a chat or a README.
_KINDS = "an exploration, a response with logprobs, or a list of messages"


def to_json(exploration: Exploration) -> str:
    value = {"format": FORMAT, "version": VERSION, **encode_exploration(exploration)}
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def to_csv(exploration: Exploration, end: int) -> str:
    """The tokens on the path to a node. The BOM tells a spreadsheet that this is UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["turn", *COLUMNS])
    turn = index = 0
    for node in reversed(list(exploration.ancestry(end))):
        if isinstance(node, ReplyNode):
            turn, index = turn + 1, 0
        elif isinstance(node, TokenNode):
            cells = record_row(index, node.record).values()
            writer.writerow([turn, *(safe_cell(c) if isinstance(c, str) else c for c in cells)])
            index += 1
    return "\ufeff" + out.getvalue()


def open_text(text: str, name: str) -> Exploration | list[Message]:
    """Recognise an exploration file, a saved response, or a conversation."""
    try:
        fenced = _FENCED.fullmatch(text := text.strip())
        return _open(fenced[1].strip() if fenced else text, name)
    except OtherwordsError as error:
        raise OtherwordsError(f"cannot open {name}: {error}") from None


def _open(text: str, name: str) -> Exploration | list[Message]:
    if not text:
        raise OtherwordsError(f"it is empty; choose {_KINDS}")
    if text.startswith(("data:", ":")):  # A stream, saved as it came. It may open with a comment.
        events = (line[5:].strip() for line in text.split("\n") if line.startswith("data:"))
        return from_responses(_parse_all(each for each in events if each != "[DONE]"), name)
    value = _parse_all([text])[0]
    if isinstance(value, dict) and value.get("format") == FORMAT:
        return _exploration(value)
    chunks = value if isinstance(value, list) else [value]
    if chunks and is_response(chunks[0]):
        return from_responses(chunks, name)
    if isinstance(value, list) or (isinstance(value, dict) and "messages" in value):
        return read_conversation(value if isinstance(value, list) else value["messages"])
    raise OtherwordsError(f"it is JSON, but not {_KINDS}")


def _parse_all(texts: Iterable[str]) -> list[object]:
    try:
        # This parser bounds nesting, and refuses NaN and half characters.
        return [pydantic_core.from_json(text, allow_inf_nan=False) for text in texts]
    except (ValueError, TypeError) as error:
        raise OtherwordsError(
            f"it is not whole, valid JSON ({error}); choose {_KINDS}, or use Score for plain text"
        ) from None


def _exploration(value: dict[str, object]) -> Exploration:
    version = value.get("version")
    if type(version) is not int or version < 1:
        raise OtherwordsError(f"it is damaged (its version is {version!r:.40}); export it again")
    if version > VERSION:
        raise OtherwordsError(
            f"it has format version {version} and this Otherwords reads up to {VERSION}; "
            "upgrade Otherwords"
        )
    try:
        return decode_exploration(value)
    except OtherwordsError as error:
        raise OtherwordsError(f"it is damaged ({error}); export it again") from None
