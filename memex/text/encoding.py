"""Bytes as text.

The detectors take longer to load than a hook takes to run, so they are imported only when they are called.
"""

import json
from pathlib import Path

SAMPLE_BYTES = 8192
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def code_page(data: bytes) -> str:
    """Firefox's guess. chardet, if it may choose among all pages, misreads a third of Windows-1252 tables."""
    from frostwork.encoding import autodetect_encoding, codec_name

    return str(codec_name(autodetect_encoding(data)))


def detect(data: bytes, labels: tuple[str, ...] = ()) -> str:
    """The codec that fits `data` best: a form of Unicode, or else one of `labels` or a likely code page."""
    import chardet

    among = UNICODE + (labels or ("iso-2022-jp", code_page(data), "cp1252"))
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=among, no_match_encoding=among[-1], compat_names=False
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, labels: tuple[str, ...] = ()) -> str:
    """A user's file as text. It never fails, and leaves line ends as they are."""
    return data.decode(detect(data, labels), "replace")


def read_text(path: Path) -> str:
    """Settings, rules or another file whose format says that it is Unicode, with `\\n` line ends."""
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def wide_codec(data: bytes) -> str | None:
    """The codec, if `data` begins a UTF-16 or UTF-32 text."""
    codec = detect(data[:SAMPLE_BYTES]) if b"\0" in data[:SAMPLE_BYTES] else ""
    return codec if codec.startswith(("utf-16", "utf-32")) else None


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:SAMPLE_BYTES] and not wide_codec(data)
