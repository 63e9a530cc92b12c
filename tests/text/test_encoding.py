import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex.text import encoding


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("接続のタイムアウトは三十秒です。\n", "iso2022_jp"),
        ("接続のタイムアウトは三十秒です。\n", "euc_jp"),
        ("接続のタイムアウトは三十秒です", "utf-16"),
        ("연결 제한 시간은 삼십 초입니다.\n", "cp949"),
        ("Bağlantı süresi dolduğunda işlem yeniden başlatılır.\n", "cp1254"),
        ("Не удалось открыть файл настроек.\n", "koi8_r"),
        ("The price of a room is £5 for each night.\n", "cp1252"),
        ("déjà vu\n", "cp1252"),
        ("id,name\n1,José\n2,Ann\n", "cp1252"),
        ("It’s done – see the notes.\n", "cp1252"),
        ("plain line\n" * 30_000 + "Не удалось открыть файл настроек, проверьте права.\n", "cp1251"),
        ("port = 80\n", "utf-16-be"),
        ("port = 80\n", "utf-32"),
        ("a.txt\0é.txt\0notes.md\0", "utf-8"),
        ("\x1b(B\x1b[m ok +AGE- ~{ab~}\n", "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_text_comes_back_as_it_was_written(text, codec):
    assert encoding.decode(text.encode(codec)) == text


def test_a_stray_byte_does_not_spoil_utf8():
    text = "✓ passed — 日本語\n"
    assert encoding.decode(text.encode() + b"caf\xe9\n") == f"{text}café\n"


def test_noise_is_not_taken_for_a_byte_order_mark():
    assert "ordinary line\n" in encoding.decode(b"\xff\xfe\xfd ordinary line\n")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_give_text_that_can_be_stored(data):
    assert encoding.decode(data).encode().decode() == encoding.decode(data)


def test_utf8_does_not_load_the_detector():
    code = "import sys; from memex.text import encoding as e; e.decode('é'.encode()); print('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
