"""Decompression that stops at a limit, by urllib3. httpx inflates each chunk whole, whatever its size."""

import io

import urllib3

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
    body = _decoded(body, encodings, limit) if body and encodings else body
    # A file such as sitemap.xml.gz is compressed whatever the transfer was.
    return _decoded(body, "gzip", limit) if body.startswith(b"\x1f\x8b\x08") else body


def _decoded(body: bytes, encodings: str, limit: int) -> bytes:
    damaged = FetchError("its compressed data is damaged or cut short. Try again.")
    reader = urllib3.HTTPResponse(io.BytesIO(body), {"content-encoding": encodings}, preload_content=False)
    plain = bytearray()
    try:
        for chunk in reader.stream(1 << 20):
            plain += chunk
            if len(plain) > limit:
                raise too_large(limit, " after decompression")
    except urllib3.exceptions.HTTPError:
        raise damaged from None
    # urllib3 takes a stream that is cut short for a whole one, so ask the decompressor inside it.
    inner = getattr(getattr(reader, "_decoder", None), "_obj", None)
    if not getattr(inner, "eof", True) or not getattr(inner, "is_finished", lambda: True)():
        raise damaged
    return bytes(plain)
