"""Output of any size and encoding as numbered lines, in bounded memory.

Digests and `memex read` both count lines here, so their numbers always agree.
"""

import codecs
import itertools
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple

from memex.text import encoding

CHUNK = 256 * 1024
_LONGEST_KEY = 20_000

Output = bytes | Sequence[Path]
"""Bytes, or files that are numbered as one text."""


class Block(NamedTuple):
    """Whole lines, or one piece of a line that is longer than a chunk."""

    first: int
    """The number of the line that `data` starts in, from 1."""
    data: bytes
    """UTF-8, apart from stray bytes, which `decode` replaces."""

    @property
    def last(self) -> int:
        return self.first + self.data.count(b"\n", 0, -1)


def decode(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def chunks(file: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK), b"")


def size_of(output: Output) -> int:
    return len(output) if isinstance(output, bytes) else sum(path.stat().st_size for path in output)


def streams(output: Output) -> list[Iterator[bytes]]:
    """The exact bytes of each part of `output`."""
    if isinstance(output, bytes):
        return [(output[start : start + CHUNK] for start in range(0, len(output), CHUNK))]
    return [_file_chunks(path) for path in output]


def blocks(output: Output) -> Iterator[Block]:
    return stream_blocks(streams(output))


def text_of(data: bytes) -> str:
    """A whole output as text, with its line ends as they are."""
    codec = encoding.wide_codec(data) or ("utf-8-sig" if _is_utf8(data) else encoding.code_page(data))
    return data.decode(codec, "replace")


def stream_blocks(parts: Iterable[Iterator[bytes]]) -> Iterator[Block]:
    """Each part has its own encoding, and starts on a new line."""
    number, open_line = 1, False
    for part in parts:
        for index, data in enumerate(_as_utf8(part)):
            if open_line and not index:
                yield Block(number, b"\n")
                number += 1
            yield Block(number, data)
            number += data.count(b"\n")
            open_line = not data.endswith(b"\n")


def with_whole_keys(parts: Iterable[Block]) -> Iterator[Block]:
    """Blocks that can be masked one by one: where a private key runs from one into the next, the two are joined."""
    held: Block | None = None
    for block in parts:
        held = held._replace(data=held.data + block.data) if held else block
        if held.data.rfind(b"-----BEGIN", -_LONGEST_KEY) <= held.data.rfind(b"-----END", -_LONGEST_KEY):
            yield held
            held = None
    if held:
        yield held


def _file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from chunks(file)


def _as_utf8(raw: Iterator[bytes]) -> Iterator[bytes]:
    head = next(raw, b"")
    if wide := encoding.wide_codec(head):
        raw = (text.encode() for text in codecs.iterdecode(itertools.chain([head], raw), wide, "replace"))
        head = next(raw, b"")
    raw = itertools.chain([head.removeprefix(codecs.BOM_UTF8)], raw)
    if b"\r" in head and b"\n" not in head:
        raw = _returns_as_line_ends(raw)
    legacy = ""
    for data in _whole_lines(raw):
        if _is_utf8(data):
            yield data
        else:
            legacy = legacy or encoding.code_page(data)
            yield data.decode(legacy, "replace").encode()


def _is_utf8(data: bytes) -> bool:
    """Hooks cannot wait for chardet, and it takes a log with one character cut in half for another encoding."""
    if data.isascii():
        return True
    text = data.decode("utf-8", "ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(data) - len(text.encode())


def _returns_as_line_ends(raw: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for data in raw:
        yield (data.removeprefix(b"\n") if after_return else data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        after_return = data.endswith(b"\r")


def _whole_lines(raw: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for data in raw:
        rest += data
        cut = rest.rfind(b"\n") + 1 or (_word_end(rest) if len(rest) >= CHUNK else 0)
        if cut:
            yield rest[:cut]
            rest = rest[cut:]
    if rest:
        yield rest


def _word_end(data: bytes) -> int:
    """Where to cut a huge line: between words if it has any, and never inside a character."""
    return max(data.rfind(mark, -4096) for mark in (b" ", b",")) + 1 or character_start(data, len(data) - 1)


def character_start(data: bytes, index: int) -> int:
    """`index`, moved back to the first byte of the UTF-8 character that it is in."""
    for start in range(index, max(index - 4, -1), -1):
        if start >= len(data) or data[start] & 0xC0 != 0x80:
            return start
    return index
