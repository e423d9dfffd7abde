import gzip
import random

import pytest

from otherwords import OtherwordsError
from otherwords.files.decoding import decode_text
from otherwords.files.spreadsheet import safe_cell

WESTERN = "Café „Gruß“ – 5 €, l’été\xa0» ¿Qué? 3 m³\nHyvää päivää, coração\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode_text(WESTERN.replace("\n", ending).encode(encoding), "a.txt") == WESTERN


@pytest.mark.parametrize("text", ["Привет, мир\n", "你好，世界。\n", "a"])
def test_utf_16_without_a_mark_is_read_in_any_script(text):
    assert decode_text(text.encode("utf-16-le"), "a.txt") == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "Excel"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n", "image"),
        (gzip.compress(b"text"), "compressed"),
        (random.Random(1).randbytes(2000), "binary"),
        (b"plain text with one stray\0 zero byte in it", "binary"),
        ("The café\nis open.\0\n\n".encode(), "zero byte on line 2"),
        ("The café is open.\0".encode("cp1252"), "zero byte on line 1"),
        ("id,text\n1,Привет мир\n".encode("cp1251"), "encoding other"),
        ("id,text\n1,こんにちは世界\n".encode("shift_jis"), "encoding other"),
        ("id,text\n1,こんにちは世界\n".encode("iso2022_jp"), "encoding other"),
        ("id,text\n1,你好世界\n".encode("gbk"), "encoding other"),
        ("Zażółć gęślą jaźń, była".encode("cp1250"), "encoding other"),
        ("Un café très fermé".encode("mac_roman"), "encoding other"),
        ("café crème\n".encode() + "café".encode("cp1252"), "line 2 is damaged"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_would_be_misread_is_refused_by_cause(data, cause):
    with pytest.raises(OtherwordsError, match=f"a.txt .*{cause}"):
        decode_text(data, "a.txt")


@pytest.mark.parametrize("text", ["=1+1", " =A1", "\t\n=A1", "+cmd", "-1+1", "@SUM(A1)", "＝A1"])
def test_text_never_becomes_a_formula(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "+3", "-1,5", "-2e-07", "-12%", "a=b", " the", ""])
def test_numbers_and_ordinary_text_are_left_alone(text):
    assert safe_cell(text) == text
