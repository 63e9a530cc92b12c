"""Replacing a long run of lines that the agent has just seen with one line that refers back to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from memex.shaping import seen as sight
from memex.shaping.markers import SIGN, Asker
from memex.shaping.output import Output
from memex.shaping.seen import Showing

FEWEST_LINES = 6
FEWEST_BYTES = 240
FEWEST_LINES_WITHIN = 12
"""In the middle of source, where many small gaps would make the rest hard to follow."""
CONTEXT = 2
"""Lines of a run that stay beside new text, so that the agent can tell where that text stands."""
_TRIED = 8
"""How many of a line's earlier places are tried as the start of a run."""
_PATCH_HEADINGS = (re.compile("diff |Index: "), re.compile(r"@@ "))


@dataclass(frozen=True)
class Run:
    start: int
    end: int
    source: Showing


def refer_back(output: Output, text: str, earlier: list[Showing], asker: Asker) -> tuple[str, int]:
    """`text` with a marker for each run that one of `earlier` holds, and the number of its first line."""
    lines, first = text.split("\n"), output.result.first_line
    has_numbers = sight.is_numbered_inside(output, lines)
    # An agent that asks for a file again with line numbers needs the numbers, so an unnumbered showing does not count.
    earlier = [each for each in earlier if each.numbered or not (has_numbers or first)]
    found = _runs(sight.line_checksums(output, lines), earlier)
    runs = [part for run in found for part in _parts_to_leave_out(run, lines, output)]
    shown: list[str] = []
    at, named = 0, None
    for run in runs:
        count = run.end - run.start
        numbers = (first + run.start, first + run.end - 1) if first else None
        if has_numbers and (low := sight.number_of(lines[run.start])) and (high := sight.number_of(lines[run.end - 1])):
            numbers = (low, high)
        which = f"lines {numbers[0]}-{numbers[1]}" if numbers else f"{count} lines"
        said = f"{which} as in {run.source.label}" if run.source.label != named else f"{which} likewise"
        said += ", times aside" if sight.ignores_times(output) and not named else ""
        shown += [*lines[at : run.start], asker.short_marker(said) if named else asker.marker(said, may_repeat=True)]
        # The host numbers each line of a file, so a marker must take up as many as it stands for.
        if first and run.start and run.end < len(lines):
            shown += [""] * (count - 1)
        at, named = run.end, run.source.label
    skipped = runs[0].end - 1 if first and runs and runs[0].start == 0 and runs[0].end < len(lines) else 0
    return "\n".join(shown + lines[at:]), (first or 1) + skipped


def _runs(lines: list[int], earlier: list[Showing]) -> Iterator[Run]:
    """From the top down, the longest stretch that stands unbroken in one earlier showing."""
    wanted = set(lines)
    places: dict[tuple[int, int], list[tuple[Showing, int]]] = defaultdict(list)
    for showing in (each for each in earlier if not wanted.isdisjoint(each.lines)):
        for at, line in enumerate(showing.lines[:-1]):
            if line in wanted:
                places[line, showing.lines[at + 1]].append((showing, at))
    start = 0
    while start + FEWEST_LINES <= len(lines):
        best = None
        for showing, at in places.get((lines[start], lines[start + 1]), [])[-_TRIED:]:
            length, most = 2, min(len(lines) - start, len(showing.lines) - at)
            while length < most and lines[start + length] == showing.lines[at + length]:
                length += 1
            if length >= (best.end - start if best else FEWEST_LINES):
                best = Run(start, start + length, showing)
        if best:
            yield best
        start = best.end if best else start + 1


def _parts_to_leave_out(run: Run, lines: list[str], output: Output) -> Iterator[Run]:
    """The run without its edges, and without the headings that the lines after it stand under."""
    is_last = not any(lines[run.end : run.end + 2]) and run.end >= len(lines) - 1
    has_numbers = bool(output.result.first_line)
    start = run.start + CONTEXT if run.start or not has_numbers else 0
    end = len(lines) if is_last and has_numbers else run.end - CONTEXT
    kept = set() if is_last or output.purpose.files else _headings(lines, end, start, output.is_exact)
    kept |= {at for at in range(start, end) if lines[at].startswith(SIGN)}
    for stop in [*sorted(kept), end]:
        is_within = output.is_exact and start > CONTEXT and stop < len(lines) - CONTEXT - 1
        fewest = FEWEST_LINES_WITHIN if is_within else FEWEST_LINES - CONTEXT
        if stop - start >= fewest and sum(map(len, lines[start:stop])) >= FEWEST_BYTES:
            yield Run(start, stop, run.source)
        start = stop + 1


def _headings(lines: list[str], below: int, start: int, is_patch: bool) -> set[int]:
    """The lines from `start` on that `lines[below]` stands under: its file and hunk, or the last one not indented."""
    found = set[int]()
    for at in range(min(below, len(lines) - 1), start - 1, -1):
        if not is_patch and lines[at][:1].strip():
            return {at} - {below}
        if is_patch and _PATCH_HEADINGS[1].match(lines[at]) and not found:
            found.add(at)
        if is_patch and _PATCH_HEADINGS[0].match(lines[at]):
            return {*found, at} - {below}
    return found - {below}
