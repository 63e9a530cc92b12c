"""Exact text, a page at a time: all of it, a range of lines, or the lines that match."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from memex.errors import BadInput, NotFound, Refused
from memex.text.budget import plural, size
from memex.text.lines import Block, character_start, decode

if TYPE_CHECKING:
    import regex

_LONG_LINE = 2000
_AROUND_MATCH = 200
_LONGEST_PATTERN = 2000
_MOST_REPEATS = 100_000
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


def matching(blocks: Iterable[Block], pattern: str, seconds: float) -> Iterator[bytes]:
    """Each line that matches, after its number. A very long line gives the text around each match."""
    compiled = _compile(pattern)
    deadline = time.monotonic() + seconds
    number = 0
    try:
        for block in blocks:
            number = block.first
            # A digest shows lines without their colours, so that is the text that a reader searches for.
            text = _COLOUR.sub("", decode(block.data)).replace("\r\n", "\n")
            position, counted = 0, 0
            while position < len(text):
                found = compiled.search(text, position, timeout=max(0.001, deadline - time.monotonic()))
                if not found or (found.start() == len(text) and text.endswith("\n")):
                    break
                number += text.count("\n", counted, found.start())
                counted = found.start()
                shown, position = _line_around(text, found.start(), found.end())
                yield f"{number}:{shown}\n".encode()
            if time.monotonic() > deadline:
                raise TimeoutError
    except (TimeoutError, MemoryError):
        raise Refused(
            f"The pattern took over {seconds:g} s and was stopped near line {number}. Simplify it, or give lines too."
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
