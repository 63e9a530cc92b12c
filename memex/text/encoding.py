"""Reading text as people really save it."""

import codecs
import re
from pathlib import Path

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SAMPLE_BYTES = 65_536
_LEGACY = [
    "cp1252",
    "cp1250",
    "iso8859_2",
    "cp1251",
    "koi8_r",
    "cp866",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp874",
]
_LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949"]
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_SHIFT_JIS_KANA = re.compile(rb"[\x82\x83][\x40-\xf1]")
# Letters of Central European code pages that Windows-1252 has as signs, which do not stand inside words.
_CENTRAL_LETTER = re.compile(rb"[a-z][\x9d\x9f\xb1\xb3\xb6\xb9\xbc\xbe\xbf]|[\x9a\x9c\x9e\xb3\xb9][a-z]")
# Polish and Czech letters of ISO 8859-2 where Windows-1250 has a sign, or a letter of the other language.
_ISO_LETTER = re.compile(rb"[a-z][\xb1\xb6]|\xb6[a-z]|[\xb9\xbe].{0,200}\xf8|\xf8.{0,200}[\xb9\xbe]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Stray bytes in UTF-8 nearly always come from a Western single-byte encoding.
codecs.register_error("memex", _as_windows_1252)


def detect(data: bytes, declared: str | None = None) -> str:
    """The codec for `data`: its byte order mark, else `declared`, else the likeliest."""
    if marked := _marked(data):
        return marked
    if declared:
        try:
            b"a".decode(declared, "ignore")
            return codecs.lookup(declared).name
        except (LookupError, ValueError):
            pass
    return wide_codec(data) or ("utf-8" if is_mostly_utf8(_telling_part(data)) else legacy_codec(data))


def wide_codec(data: bytes) -> str | None:
    """The codec, if `data` begins a UTF-16 or UTF-32 text."""
    if marked := _marked(data):
        return None if marked == "utf-8-sig" else marked
    sample = data[:SAMPLE_BYTES]
    half = len(sample) // 2
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > half * 0.3 and min(even, odd) < half * 0.05:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def is_mostly_utf8(data: bytes) -> bool:
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data)
    return text.count("\ufffd") * 2 <= len(text) - len(text.encode("ascii", "ignore"))


def legacy_codec(data: bytes) -> str:
    """The likeliest codec for text that is not UTF-8. It always reads ASCII as ASCII."""
    sample = b"\n".join(line for line in _telling_part(data).split(b"\n") if not line.isascii())
    runs = _HIGH_BYTES.findall(sample)
    high = sum(map(len, runs))
    # A detector takes a few accents among plain letters for almost any code page, and they are mostly Western.
    accents = high < 1.4 * len(runs) and high < 0.3 * len(sample) and len(_SHIFT_JIS_KANA.findall(sample)) * 5 < high
    if high < 8 or (accents and len(_CENTRAL_LETTER.findall(sample)) * 20 < high):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_LEGACY).best()
    found = best.encoding if best else "cp1252"
    is_iso = _ISO_LETTER.search(sample) and not re.search(rb"[\x80-\x9f]", sample)
    return "iso8859_2" if is_iso and found in ("cp1250", "cp1252") else found


def _marked(data: bytes) -> str | None:
    name = next((name for mark, name in _BOMS if data.startswith(mark)), None)
    # UTF-16 has a zero byte in each line end, so these two bytes are only noise before ordinary text.
    noise = name == "utf-16" and b"\0" not in data[:SAMPLE_BYTES] and re.search(rb"[ -~]{8}\r?\n", data[:SAMPLE_BYTES])
    return None if noise else name


def _telling_part(data: bytes) -> bytes:
    """A sample from the line on which `data` stops being ASCII."""
    first = _HIGH_BYTES.search(data)
    start = max(data.rfind(b"\n", 0, first.start()) + 1, first.start() - 200) if first else 0
    return data[start : start + SAMPLE_BYTES]


def decode(data: bytes, declared: str | None = None) -> str:
    """`data` as text. It never fails, and leaves line ends as they are."""
    codec = detect(data, declared)
    return data.decode(codec, "memex" if codec.startswith("utf-8") else "replace")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8192] and not wide_codec(data[:8192])


def read_text(path: Path) -> str:
    """A file's text with `\\n` line ends."""
    return decode(path.read_bytes()).replace("\r\n", "\n")
