"""Exact text, a page at a time: all of it, a range of lines, or the lines that match."""

import math
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from memex.errors import BadInput, NotFound, Refused
from memex.text.budget import clip, plural, size
from memex.text.lines import Block, character_start, decode

if TYPE_CHECKING:
    import regex

_LONG_LINE = 2000
_AROUND_MATCH = 200
_LONGEST_PATTERN = 2000
_MOST_REPEATS = 100_000
_COUNTING_SECONDS = 2.0
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Page(NamedTuple):
    text: str
    next_offset: int | None


def parse_range(text: str) -> tuple[int, int | None]:
    """The first and last line of `A-B`, `A-`, `-B` or `A`."""
    found = re.fullmatch(r"\s*L?(\d{1,15})?\s*(?:(-|–|:|,|\.\.)\s*L?(\d{1,15})?)?\s*", text)
    if found and (found[1] or found[3]):
        first = max(1, int(found[1] or 1))
        last = int(found[3]) if found[3] else None if found[2] else int(found[1])
        if last is None or first <= last:
            return first, last
    raise BadInput(f"{text[:40]!r} is not a range of lines. Write it as 120-180, 120- or 120; lines count from 1.")


def within(blocks: Iterable[Block], first: int, last: int | None) -> Iterator[Block]:
    total = 0
    for block in blocks:
        total = block.last
        if last is not None and block.first > last:
            return
        if total >= first:
            start = max(first, block.first)
            data = block.data.split(b"\n", start - block.first)[-1]
            if last is not None and total > last:
                data = data[: -len(data.split(b"\n", last - start + 1)[-1])]
            yield Block(start, data)
    if total < first:
        raise NotFound(f"There is no line {first}: the text has {plural(total, 'line')}. Ask for an earlier range.")


class Matches:
    """The lines that match, as grep prints them: `12:text`, and `13-text` for the `context` around them.

    It goes on counting after `limit` matches. A very long line gives the text around each match.
    """

    def __init__(
        self, blocks: Iterable[Block], pattern: str, seconds: float, *, context: int = 0, limit: int | None = None
    ) -> None:
        self._pattern, self._seconds = _compile(pattern), seconds
        self._deadline = time.monotonic() + seconds
        self._context, self._limit = context, limit or math.inf
        self._count = self._line = 0
        self.lines = self._lines(blocks)

    def summary(self) -> str:
        """Counts the matches that no page has shown, for as long as a reader would wait."""
        self._limit, shown = 0, self._limit
        self._deadline = min(self._deadline, time.monotonic() + _COUNTING_SECONDS)
        try:
            deque(self.lines, maxlen=0)
            total = plural(self._count, "match", "matches")
        except Refused:
            total = f"{plural(self._count, 'match', 'matches')} up to line {self._line:,}; the rest was not counted"
        return f"[{total}{f'; the first {shown:,} follow' if self._count > shown else ''}]\n"

    def _lines(self, blocks: Iterable[Block]) -> Iterator[bytes]:
        before: deque[tuple[int, str]] = deque(maxlen=self._context)
        printed = wanted_until = 0
        for block in blocks:
            # A digest shows lines without their colours, so that is the text that a reader searches for.
            text = _COLOUR.sub("", decode(block.data)).replace("\r\n", "\n")
            if not self._context or not self._limit:
                yield from (f"{number}:{shown}\n".encode() for number, shown in self._found(block.first, text))
                continue
            found: dict[int, list[str]] = {}
            for number, shown in self._found(block.first, text):
                found.setdefault(number, []).append(shown)
            for number, line in enumerate(text.removesuffix("\n").split("\n"), block.first):
                if number in found:
                    if printed and number - len(before) > printed + 1:
                        yield b"--\n"
                    yield from (_beside(*earlier) for earlier in before)
                    yield from (f"{number}:{shown}\n".encode() for shown in found[number])
                    before.clear()
                    printed, wanted_until = number, number + self._context
                elif printed < number <= wanted_until:
                    yield _beside(number, line)
                    printed = number
                elif printed < number:
                    before.append((number, line))

    def _found(self, number: int, text: str) -> Iterator[tuple[int, str]]:
        position = counted = 0
        self._line = number
        try:
            while position < len(text):
                if (left := self._deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                found = self._pattern.search(text, position, timeout=left)
                if not found or (found.start() == len(text) and text.endswith("\n")):
                    return
                self._line += text.count("\n", counted, found.start())
                counted = found.start()
                shown, position = _line_around(text, found.start(), found.end())
                self._count += 1
                if self._count <= self._limit:
                    yield self._line, shown
        except (TimeoutError, MemoryError):
            raise Refused(
                f"The pattern took over {self._seconds:g} s and was stopped near line {self._line}. "
                "Simplify it, or give lines too."
            ) from None


def page(selection: Iterable[bytes], offset: int, room: int) -> Page:
    """At most `room` bytes from `offset` on, ending with a whole line where that wastes little."""
    data, skip = b"", offset
    for chunk in selection:
        data += chunk[skip:]
        skip = max(0, skip - len(chunk))
        if len(data) > room:
            break
    if offset and not data:
        raise NotFound(f"The offset {offset} is past the end, which is at {offset - skip}. Use a smaller one.")
    end = character_start(data, min(room, len(data)))
    # A stray byte grows when it is read as a character.
    while (excess := size(decode(data[:end])) - room) > 0:
        end = character_start(data, end - excess // 3 - 1)
    if end == len(data):
        return Page(decode(data), None)
    end = data.rfind(b"\n", end // 2, end) + 1 or end
    return Page(decode(data[:end]), offset + end)


def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex

    # The engine unrolls counted repeats while it compiles, where no time-out applies.
    repeats = 1
    for count in re.findall(r"\)\{(\d+)", pattern):
        repeats *= max(1, int(count[:9]))
    repeats *= max((int(count[:9]) for count in re.findall(r"(?<!\))\{(\d+)", pattern)), default=1) or 1
    if len(pattern) > _LONGEST_PATTERN or repeats > _MOST_REPEATS:
        raise BadInput("The pattern is too long or repeats too often. Search for a shorter one.")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise BadInput(f"The pattern is not a regular expression: {error}. Put \\ before a literal sign.") from None


def _line_around(text: str, start: int, end: int) -> tuple[str, int]:
    """What to show for a match, and where to search next."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", start)
    line_end = len(text) if line_end < 0 else line_end
    if line_end - line_start <= _LONG_LINE:
        return text[line_start:line_end], line_end + 1
    left = max(line_start, start - _AROUND_MATCH)
    right = min(line_end, min(end, start + _LONG_LINE) + _AROUND_MATCH)
    shown = f"{'…' * (left > line_start)}{text[left:right]}{'…' * (right < line_end)}"
    return shown, line_end + 1 if right == line_end else max(start + 1, right - _AROUND_MATCH // 2)


def _beside(number: int, line: str) -> bytes:
    return f"{number}-{clip(line, _LONG_LINE)}\n".encode()
