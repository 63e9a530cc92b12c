"""Cutting lines of any length down to the parts that could matter, before anything slower reads them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from memex.digest.intent import Intent
from memex.text.lines import Block, character_start

LONG = 3000
_HEAD, _TAIL, _BEFORE, _AFTER = 500, 600, 200, 400
_WINDOWS = 2
_MARKS = b"fatal panic error: error exception fail denied refused segmentation".split()
_GAP = "…".encode()


class _LongLine:
    """Keeps a line's start and end, and the text around its rarest intent terms and failure words."""

    def __init__(self, intent: Intent) -> None:
        self._terms = list(intent.byte_patterns.values())
        self._head = self._tail = b""
        self._length = 0
        self._counts: Counter[bytes | re.Pattern[bytes]] = Counter()
        self._windows: dict[bytes | re.Pattern[bytes], tuple[int, bytes]] = {}

    def add(self, piece: bytes) -> None:
        data = self._tail + piece
        lower, start = data.lower(), self._length - len(self._tail)
        for term in self._terms:
            if self._counts[term] < 100 and (found := term.search(lower)):
                self._note(term, lower.count(found[0]), data, start, found.start())
        for mark in _MARKS:
            if self._counts[mark] < 100 and (at := lower.find(mark)) >= 0:
                self._note(mark, lower.count(mark), data, start, at)
        self._head += piece[: LONG + 1 - len(self._head)]
        self._tail = data[-_TAIL:]
        self._length += len(piece)

    def _note(self, mark: bytes | re.Pattern[bytes], count: int, data: bytes, start: int, at: int) -> None:
        self._counts[mark] += count
        left = max(0, at - _BEFORE)
        known = self._windows.get(mark)
        # A window at the very end of one piece is seen again, whole, with the next.
        if known is None or known[0] == start + left:
            self._windows[mark] = start + left, data[left : at + _AFTER]

    def text(self) -> bytes:
        if self._length <= LONG:
            return self._head
        rarest = sorted(self._windows, key=lambda mark: (isinstance(mark, bytes), self._counts[mark]))[:_WINDOWS]
        parts = [*sorted(self._windows[mark] for mark in rarest), (self._length - len(self._tail), self._tail)]
        runs, end = [self._head[:_HEAD]], _HEAD
        for start, data in parts:
            if start > end:
                runs.append(data)
            else:
                runs[-1] += data[end - start :]
            end = max(end, start + len(data))
        return _GAP.join(map(_whole_characters, runs))


def abridge(line: bytes, intent: Intent) -> bytes:
    if len(line) <= LONG:
        return line
    long_line = _LongLine(intent)
    long_line.add(line)
    return long_line.text()


def closed_blocks(blocks: Iterable[Block], intent: Intent) -> Iterator[Block]:
    """Blocks that end with a line end. A line that came in pieces is abridged."""
    open_line, number = None, 0
    for number, data in blocks:
        if open_line:
            piece, line_end, data = data.partition(b"\n")
            open_line.add(piece)
            if not line_end:
                continue
            data, open_line = open_line.text() + line_end + data, None
        if data.endswith(b"\n"):
            yield Block(number, data)
        else:
            open_line = _LongLine(intent)
            open_line.add(data)
    if open_line:
        yield Block(number, open_line.text() + b"\n")


def _whole_characters(data: bytes) -> bytes:
    data = data.lstrip(bytes(range(0x80, 0xC0)))
    last = character_start(data, len(data) - 1) if data else 0
    return data if data[last:].decode("utf-8", "ignore") else data[:last]
