"""Decompression that stops at a limit. httpx's own inflates each chunk whole, which a bomb turns into gigabytes."""

import gzip
import io
import zlib
from collections.abc import Callable

import brotli
import zstandard

from memex.errors import Refused
from memex.fetch.errors import FetchError
from memex.text.budget import human_size

ACCEPTED = "gzip, deflate, br, zstd"


def too_large(limit: int, state: str = "") -> Refused:
    size = f"{limit // 1024**2} MiB" if limit % 1024**2 == 0 else human_size(limit)
    return Refused(
        f"the page is larger than the limit of {size}{state}. "
        "Save it with `curl -o`, or raise `max_bytes` under [fetch]."
    )


def decompress(body: bytes, encodings: str, limit: int) -> bytes:
    names = [name.strip() for name in reversed(encodings.lower().split(","))][:4]
    for name in names:
        if name in _READERS and body:
            body = _read(name, body, limit)
    # A file such as sitemap.xml.gz is compressed whatever the transfer was.
    return _read("gzip", body, limit) if body.startswith(b"\x1f\x8b\x08") else body


def _read(name: str, body: bytes, limit: int) -> bytes:
    try:
        plain = _READERS[name](body, limit + 1)
    except (OSError, EOFError, zlib.error, brotli.error, zstandard.ZstdError):
        raise FetchError(f"its {name} data is damaged or cut short. Try again.") from None
    if len(plain) > limit:
        raise too_large(limit, " after decompression")
    return plain


def _gzip(body: bytes, most: int) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)


def _deflate(body: bytes, most: int) -> bytes:
    has_header = body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
    reader = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    plain = reader.decompress(body, most)
    if len(plain) < most and not reader.eof:
        raise EOFError
    return plain


def _brotli(body: bytes, most: int) -> bytes:
    reader, plain = brotli.Decompressor(), bytearray()
    while len(plain) < most and not reader.is_finished():
        if not (more := reader.process(body, output_buffer_limit=1 << 20)) and not reader.is_finished():
            raise EOFError
        plain += more
        body = b""
    return bytes(plain)


def _zstd(body: bytes, most: int) -> bytes:
    # The streaming reader takes a cut frame for a whole one. A slice this small inflates to 8 MiB at most.
    step, plain = 256, bytearray()
    reader = zstandard.ZstdDecompressor().decompressobj()
    for start in range(0, len(body), step):
        piece = body[start : start + step]
        while piece:
            if reader.eof:
                reader = zstandard.ZstdDecompressor().decompressobj()
            plain += reader.decompress(piece)
            piece = reader.unused_data if reader.eof else b""
        if len(plain) >= most:
            return bytes(plain)
    if not reader.eof:
        raise EOFError
    return bytes(plain)


_READERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
