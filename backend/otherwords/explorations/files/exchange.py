"""Files in and out: the exploration file, CSV, and whatever else can be opened."""

import csv
import io
from collections.abc import Callable

from otherwords.explorations import packed
from otherwords.explorations.files.exploration_file import write_file
from otherwords.explorations.files.file_reader import read_text
from otherwords.explorations.nodes import ReplyNode, TokenNode
from otherwords.explorations.tree import Exploration
from otherwords.explorations.versions import is_models, with_unread_text
from otherwords.model.record_rows import COLUMNS, record_row
from otherwords.prompts.chat import Chat
from otherwords.tables.csv_writer import safe_cell


def to_json(exploration: Exploration) -> str:
    return write_file(exploration.contents(), lambda node: packed.row_of(node)[1])


def to_csv(exploration: Exploration, end: int) -> str:
    """The tokens on the path to a node. The BOM tells a spreadsheet that this is UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["turn", *COLUMNS, "author"])
    turn = index = 0
    for node in reversed(list(exploration.ancestry(end))):
        if isinstance(node, ReplyNode):
            turn, index = turn + 1, 0
        elif isinstance(node, TokenNode):
            cells = record_row(index, packed.with_leading(node.record, 1)).values()
            safe = (safe_cell(each) if isinstance(each, str) else each for each in cells)
            writer.writerow([turn, *safe, "model" if is_models(exploration, node) else "person"])
            index += 1
    return "\ufeff" + out.getvalue()


def open_text(
    text: str, name: str, warn: Callable[[str], None] | None = None
) -> Exploration | Chat:
    """As `read_text`, with a file's contents made into an exploration."""
    opened = read_text(text, name, warn)
    return opened if isinstance(opened, Chat) else with_unread_text(Exploration.of(opened))


def open_to_serve(
    text: str, name: str, warn: Callable[[str], None] | None = None
) -> Exploration | Chat:
    """The same, with a large exploration's tokens ready to be saved and sent."""
    with packed.no_full_collections():
        opened = open_text(text, name, warn)
        if isinstance(opened, Exploration) and len(opened.nodes) >= packed.WORTH_PACKING:
            for node in filter(packed.is_loose, opened.nodes.values()):
                packed.pack(node, packed.row_of(node)[1], len(node.record.alternatives))
    return opened
