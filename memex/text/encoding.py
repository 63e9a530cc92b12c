"""Reading text as people really save it."""

import codecs
from pathlib import Path

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SAMPLE_BYTES = 65_536


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Stray bytes in UTF-8 nearly always come from a Western single-byte encoding.
codecs.register_error("memex", _as_windows_1252)


def detect(data: bytes, declared: str | None = None) -> str:
    """The codec for `data`: its byte order mark, else `declared`, else the likeliest."""
    for mark, name in _BOMS:
        if data.startswith(mark):
            return name
    if declared:
        try:
            b"a".decode(declared, "ignore")
            return codecs.lookup(declared).name
        except (LookupError, ValueError):
            pass
    sample = data[:SAMPLE_BYTES]
    half = len(sample) // 2
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > half * 0.3 and min(even, odd) < half * 0.05:
        return "utf-16-le" if odd > even else "utf-16-be"
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    if text.count("\ufffd") * 2 <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "utf-8"


def decode(data: bytes, declared: str | None = None) -> str:
    """`data` as text. It never fails, and leaves line ends as they are."""
    codec = detect(data, declared)
    return data.decode(codec, "memex" if codec.startswith("utf-8") else "replace")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8192] and not detect(data[:8192]).startswith(("utf-16", "utf-32"))


def read_text(path: Path) -> str:
    """A file's text with `\\n` line ends."""
    return decode(path.read_bytes()).replace("\r\n", "\n")
