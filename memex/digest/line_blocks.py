"""Cutting lines of any length down to the parts that could matter, before anything slower reads them."""

from collections.abc import Iterable, Iterator

from memex.digest.clean import without_colours
from memex.digest.intent import Intent
from memex.text.lines import Block, Output, blocks

LONG = 3000
_HEAD, _TAIL, _BEFORE, _AFTER = 500, 600, 200, 400
_WINDOWS = 2
_MARKS = b"fatal panic error: error exception fail denied refused segmentation".split()

Numbered = tuple[int, bytes]
"""A line's number, and its text without the line end."""


def abridge(line: bytes, intent: Intent) -> bytes:
    """A long line's start and end, and the text around its rarest intent terms and failure words."""
    if len(line) <= LONG:
        return line
    lower = line.lower()
    terms = [found for pattern in intent.byte_patterns.values() if (found := pattern.search(lower))]
    places = [(0, lower.count(found[0]), found.start()) for found in terms]
    places += [(1, lower.count(mark, at), at) for mark in _MARKS if (at := lower.find(mark)) >= 0]
    windows = sorted((at - _BEFORE, at + _AFTER) for *_, at in sorted(places)[:_WINDOWS])
    parts, end = [line[:_HEAD]], _HEAD
    for start, stop in [*windows, (len(line) - _TAIL, len(line))]:
        parts += ["…".encode(), line[start:stop]] if start > end else [line[end:stop]]
        end = max(end, stop)
    return b"".join(parts).decode("utf-8", "ignore").encode()


def closed_blocks(pieces: Iterable[Block], intent: Intent) -> Iterator[Block]:
    """Blocks that end with a line end. A line that comes in pieces is abridged after each, to bound memory."""
    open_line, number = b"", 0
    for number, data in pieces:
        if open_line:
            piece, line_end, rest = data.partition(b"\n")
            data = abridge(open_line + piece, intent) + line_end + rest
        open_line = b"" if data.endswith(b"\n") else data
        if not open_line:
            yield Block(number, data)
    if open_line:
        yield Block(number, abridge(open_line, intent) + b"\n")


def plain_blocks(output: Output, intent: str = "") -> Iterator[Block]:
    """Closed blocks without colours."""
    return (Block(first, without_colours(data)) for first, data in closed_blocks(blocks(output), Intent(intent)))


def numbered(closed: Iterable[Block]) -> Iterator[Numbered]:
    return (row for first, data in closed for row in enumerate(data[:-1].split(b"\n"), first))
