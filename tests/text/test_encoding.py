import sys

import chardet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import digest
from memex.text import encoding


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("接続のタイムアウトは三十秒です。\n", "iso2022_jp"),
        ("接続のタイムアウトは三十秒です。\n", "euc_jp"),
        ("接続のタイムアウトは三十秒です", "utf-16"),
        ("연결 제한 시간은 삼십 초입니다.\n", "cp949"),
        ("Время ожидания соединения составляет тридцать секунд.\n", "cp1251"),
        ("Limit czasu połączenia wynosi trzydzieści sekund.\n", "cp1250"),
        ("Το χρονικό όριο σύνδεσης είναι τριάντα δευτερόλεπτα.\n", "cp1253"),
        ("x = 1\n" * 5000 + "# 接続のタイムアウトは三十秒です。\n", "cp932"),
        ("The price of a room is £5 for each night.\n", "cp1252"),
        ("id,name\n1,José\n2,Ann\n", "cp1252"),
        ("It’s done – see the notes.\n", "cp1252"),
        ("plain line\n" * 30_000 + "✓ done\n", "utf-8"),
        ("", "utf-8"),
        ("WARN José retries\n" * 30, "cp1252"),
        ("déjà vu\n", "cp1252"),
        ("port = 80\n", "utf-16-be"),
        ("port = 80\n", "utf-32"),
        ("a.txt\0é.txt\0notes.md\0", "utf-8"),
        ("\x1b(B\x1b[m ok +AGE- ~{ab~}\n", "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_text_comes_back_as_it_was_written(text, codec):
    assert encoding.decode(text.encode(codec)) == text


def test_a_western_table_that_chardet_alone_misreads_is_read():
    text = "id,name\n" + "".join(f"{row},{name}\n" for row, name in enumerate(["François", "Loïc", "Málaga"] * 15))
    data = text.encode("cp1252")
    alone = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    assert data.decode(alone) != text, "chardet now reads this by itself, so code_page may be needless"
    assert encoding.decode(data) == text


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_give_text_that_can_be_stored(data):
    assert encoding.decode(data).encode().decode() == encoding.decode(data)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_without_the_detector(codec, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    (file := tmp_path / "settings.json").write_bytes('{"name": "é"}\r\n'.encode(codec))
    assert encoding.read_text(file) == '{"name": "é"}\n'


@pytest.mark.parametrize("repeats", [1, 5000])
def test_a_utf8_log_is_digested_without_the_detector(repeats, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    log = "✓ passed\n".encode() * repeats + "error: 接続 ".encode() + b"\xe6\n"
    assert "error: 接続 \ufffd\n" in digest.digest(log).text
