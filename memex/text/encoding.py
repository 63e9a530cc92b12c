"""Bytes as text, by chardet."""

import codecs
import re
from pathlib import Path

SAMPLE_BYTES = 8192
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LEGACY = (
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949", "cp874", "cp1256", "cp1255"),
    *("cp1254", "cp1253", "cp1251", "koi8-r", "cp866", "cp1250", "iso8859-2", "cp1252"),
)
"""Those in use today. With its full list, chardet takes one accent in an English text for a rarer code page."""
_NOT_UTF8 = re.compile(rb"\0|\x1b\$[B@]")
_FALSE_MARK = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)(?=.*[a-z ]{4})")
_LONG_ASCII = re.compile(rb"(?<![\0-\x7f])([\0-\x7f]{150})[\0-\x7f]+([\0-\x7f]{150})")
_GUESS = 0.05


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("memex", _as_windows_1252)


def decode(data: bytes) -> str:
    """`data` as text. It never fails, and leaves line ends as they are."""
    codec = detect(data)
    return data.decode(codec, "memex" if codec.startswith("utf-8") else "replace")


def detect(data: bytes, among: tuple[str, ...] = UNICODE + LEGACY) -> str:
    # Each step beside the call has a test that chardet alone fails. One stray byte makes it read a UTF-8 log in
    # another code page (and hooks cannot wait for it to load); it misses letters far from the start; it believes
    # noise that looks like a byte order mark; and it guesses at random from one or two Western accents.
    if not _NOT_UTF8.search(data, 0, SAMPLE_BYTES):
        if is_mostly_utf8(data):
            return "utf-8-sig"
        data = _FALSE_MARK.sub(b"", _LONG_ASCII.sub(rb"\1 \2", data))
    import chardet

    found = chardet.detect(data, include_encodings=among, compat_names=False)
    is_guess = found["confidence"] < _GUESS and not re.search(rb"[\x80-\xff]{4}", data)
    return "cp1252" if is_guess else found["encoding"] or "utf-8"


def is_mostly_utf8(data: bytes) -> bool:
    text = codecs.getincrementaldecoder("utf-8")("ignore").decode(data)
    letters = len(text) - len(text.encode("ascii", "ignore"))
    return data.isascii() or 0 < letters >= len(data) - len(text.encode())


def wide_codec(data: bytes) -> str | None:
    """The codec, if `data` begins a UTF-16 or UTF-32 text."""
    sample = data[:SAMPLE_BYTES]
    return codec if b"\0" in sample and (codec := detect(sample)).startswith(("utf-16", "utf-32")) else None


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:SAMPLE_BYTES] and not wide_codec(data)


def read_text(path: Path) -> str:
    """A file's text with `\\n` line ends."""
    return decode(path.read_bytes()).replace("\r\n", "\n")
