"""Telling binary data from text, and saying what it is."""

from memex.digest.thresholds import Look
from memex.text import encoding, lines

_SAMPLE = 8192
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_MAGIC = {
    b"\x89PNG\r\n": "PNG image",
    b"\xff\xd8\xff": "JPEG image",
    b"GIF87a": "GIF image",
    b"GIF89a": "GIF image",
    b"%PDF-": "PDF document",
    b"PK\x03\x04": "zip archive",
    b"\x1f\x8b\x08": "gzip data",
    b"\xfd7zXZ\0": "xz data",
    b"\x28\xb5\x2f\xfd": "zstd data",
    b"7z\xbc\xaf": "7z archive",
    b"\x7fELF": "ELF executable or library",
    b"\xcf\xfa\xed\xfe": "Mach-O executable or library",
    b"\xca\xfe\xba\xbe": "Java class or Mach-O file",
    b"MZ\x90\0": "Windows executable or library",
    b"\0asm": "WebAssembly module",
    b"SQLite format 3\0": "SQLite database",
    b"PAR1\x15": "Parquet table",
    b"\x93NUMPY": "NumPy array",
}
_INNER_MAGIC = {
    (4, b"1AY&SY"): "bzip2 data",
    (4, b"ftyp"): "MP4 or HEIF media",
    (8, b"WEBP"): "WebP image",
    (8, b"WAVE"): "WAV audio",
    (257, b"ustar"): "tar archive",
}


def kind_of(output: lines.Output) -> str | None:
    """What `output` is, or None if it is text. A few zero bytes do not spoil a log."""
    head = next(lines.streams(output)[0], b"") if output else b""
    for magic, name in _MAGIC.items():
        if head.startswith(magic):
            return name
    sample = head[:_SAMPLE]
    if wide := encoding.wide_codec(sample):
        sample = sample.decode(wide, "replace").encode()
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    if controls < max(4, len(sample) * Look.CONTROL_BYTES) and sample.count(0) < max(4, len(sample) * Look.ZERO_BYTES):
        return None
    return next((name for (at, magic), name in _INNER_MAGIC.items() if head.startswith(magic, at)), "data")
