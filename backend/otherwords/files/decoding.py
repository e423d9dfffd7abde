"""Bytes go in and text comes out, or a refusal that says what the file is."""

import codecs
import re

from otherwords.errors import OtherwordsError

# UTF-32's marks come first, since one of them begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32-LE"),
    (codecs.BOM_UTF32_BE, "UTF-32-BE"),
    (codecs.BOM_UTF16_LE, "UTF-16-LE"),
    (codecs.BOM_UTF16_BE, "UTF-16-BE"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_EXPORT = "save it as CSV or plain text"
_FORMATS = (
    (rb"PK\x03\x04", "an Excel, Word or other zipped file", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an old Excel or Word file", _EXPORT),
    (rb"%PDF-\d", "a PDF", "copy its text into a plain text file"),
    (rb"\{\\rtf1", "a rich text file", "save it as plain text"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF....WEBP)", "an image", "give a text file"),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "compressed", "unpack it first"),
    (rb"PAR1\x15|SQLite format 3\x00", "a Parquet or SQLite file", _EXPORT),
    (rb"GGUF.\x00", "a model", "give a text file"),
)
# Tabs, line ends, form feeds and a log's escape sequences are all at home in text.
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_ISO_2022 = re.compile(r"\x1b\$[@B(A)]")

# What other encodings look like when read as Windows-1252.
_UTF_8 = re.compile(rb"[\xc2\xc3\xc5\xd0\xd1][\x80-\xbf]|[\xe2\xe3\xf0][\x80-\xbf]{2}")
_OTHER_SCRIPT = re.compile(r"[^\x00-\x7f\xa0‘’“”«»–—…•·]{4,}|(?:[‚ƒ].){3,}")
_MISPLACED = re.compile(r"(?<=[a-z])[‚ƒ†‡ˆ‰ŠŒŽ˜Ÿ¡¢£¤¥±³¹¾¿](?=[a-z])|(?<=[a-z]{2})[‚ŽŸ]")


def decode_text(data: bytes, name: str) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending as LF."""
    for signature, kind, remedy in _FORMATS:
        if re.match(signature, data):
            raise OtherwordsError(f"{name} is {kind}, not text; {remedy}")
    text = _decode(data, name).lstrip("\ufeff")
    if "\0" in text or len(_CONTROLS.findall(text)) > max(8, len(text) // 20):
        raise _binary(name)
    if _ISO_2022.search(text):
        raise _other_encoding(name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes, name: str) -> str:
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    encoding = marked or (_unmarked_utf_16(data, name) if b"\0" in data else "UTF-8")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if marked or encoding != "UTF-8" or _mostly_utf_8(data):
            line = data[: error.start].decode(encoding).count("\n") + 1
            raise OtherwordsError(
                f"{name} is {encoding}, but line {line:,} is damaged or in another encoding; "
                "repair it, and save the file as UTF-8"
            ) from None
    return _windows_1252(data, name)


def _unmarked_utf_16(data: bytes, name: str) -> str:
    """In any script, spaces and line ends have a zero byte, and always on the same side."""
    even, odd = data[::2].count(0), data[1::2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > 4 * min(even, odd):
        encoding = "UTF-16-LE" if odd > even else "UTF-16-BE"
        if max(even, odd) >= len(data) / 4:
            return encoding
        # Ordinary text with a stray zero would read as Chinese, so it must not be that.
        other = data.replace(b"\0", b"").decode(errors="replace")
        spaced = re.search("[ \n]", data.decode(encoding, errors="replace"))
        if spaced and ("\ufffd" in other or _CONTROLS.search(other)):
            return encoding
    line = data.count(b"\n", 0, data.index(0)) + 1
    raise OtherwordsError(
        f"{name} holds binary data (a zero byte on line {line:,}); "
        "remove that, or give a text file saved as UTF-8"
    )


def _mostly_utf_8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    whole = sum(not each.isascii() for each in text) - broken
    return whole > 4 * broken or len(_UTF_8.findall(data)) >= broken


def _windows_1252(data: bytes, name: str) -> str:
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        binary = len(_CONTROLS.findall(data.decode("latin-1"))) > len(data) // 20
        raise (_binary(name) if binary else _other_encoding(name)) from None
    accented = sum(not each.isascii() for each in text)
    foreign = sum(len(run) for run in _OTHER_SCRIPT.findall(text) if len(set(run)) > 2)
    if foreign > accented / 3 or len(_MISPLACED.findall(text)) > accented / 8:
        raise _other_encoding(name)
    return text


def _binary(name: str) -> OtherwordsError:
    return OtherwordsError(f"{name} holds binary data, not text; give a text file, saved as UTF-8")


def _other_encoding(name: str) -> OtherwordsError:
    return OtherwordsError(
        f"{name} is in an encoding other than UTF-8, UTF-16 or Windows-1252; save it as UTF-8"
    )
