"""A reply's text, from its records."""

from collections.abc import Iterable

from otherwords.engine.vocabulary import read_characters
from otherwords.records import Alternative, Ending


def spoken(records: Iterable[Alternative], ending: Ending | None = None) -> bytes:
    """The bytes that a reader sees: no control tokens, and nothing of a stop string."""
    data = b"".join(record.bytes for record in records if not record.control)
    return data[: max(0, len(data) - ending.cut)] if ending else data


def reply_text(records: Iterable[Alternative], ending: Ending | None, lead: bytes = b"") -> str:
    """The same as whole characters, less any `lead` that is really the prompt's."""
    return read_characters(spoken(records, ending).removeprefix(lead))[0]
