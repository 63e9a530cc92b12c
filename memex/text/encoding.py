"""Bytes as text.

chardet takes longer to load than a hook takes to run, so it is imported only when it is called.
"""

import json
from pathlib import Path

SAMPLE_BYTES = 8192
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LEGACY = ("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949", "cp1252")
"""Given any second single-byte code page, chardet reads Windows-1252 names in a table or a log as that one."""


def detect(data: bytes, among: tuple[str, ...] = UNICODE + LEGACY) -> str:
    """The codec of `among` that fits `data` best, or the last of them if none fits."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=among,
        no_match_encoding=among[-1],
        empty_input_encoding=among[-1],
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, among: tuple[str, ...] = UNICODE + LEGACY) -> str:
    """A user's file as text. It never fails, and leaves line ends as they are."""
    return data.decode(detect(data, among), "replace")


def read_text(path: Path) -> str:
    """Settings, rules or another file whose format says that it is Unicode, with `\\n` line ends."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def wide_codec(data: bytes) -> str | None:
    """The codec, if `data` begins a UTF-16 or UTF-32 text."""
    sample = data[:SAMPLE_BYTES]
    return codec if b"\0" in sample and (codec := detect(sample)).startswith(("utf-16", "utf-32")) else None


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:SAMPLE_BYTES] and not wide_codec(data)
