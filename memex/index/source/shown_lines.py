"""Choosing the whole lines of a file that a hit shows."""

from collections.abc import Iterable, Mapping, Sequence

from memex.code.model import VALUES, Definition, enclosing
from memex.search import words
from memex.text.budget import clip, size

GAP = "…"
_LONGEST_LINE = 200
_NUMBERING = 7
"""About the bytes that a line's number and its end take."""
_SMALLEST_PLACE = 330
_SPREAD = 0.75
"""How much of a line's weight goes to its neighbour, so that the lines around a match are shown with it."""


def choose(
    lines: Sequence[str],
    outline: Sequence[Definition],
    places: Sequence[tuple[int, int]],
    weights: Mapping[str, float],
    room: int,
) -> tuple[list[int], Definition | None]:
    """The numbers of the lines to show in `room` bytes, and the definition that the best of them stands in.

    `places` are the first and last lines of the best passages, and `weights` are those of the query's stems.
    """
    shown: set[int] = set()
    main: list[Definition | None] = []
    for first, last in places:
        span = range(min(first, len(lines)), min(last, len(lines)) + 1)
        worth = {number: _worth(lines[number - 1], weights) for number in span}
        best = max(span, key=lambda number: worth[number])
        around = subject(outline, span, best)
        left = room - _cost(lines, shown)
        if main and left < _SMALLEST_PLACE:
            break
        if around and _cost(lines, whole := {*range(around.first, around.last + 1), best} - shown) <= left:
            shown |= whole
        else:
            is_last = len(main) + 1 == len(places) or left < 2 * _SMALLEST_PLACE
            shown |= _best_lines(
                lines, worth, [best, *([around.line] if around else [])], left if is_last else left * 3 // 5
            )
        main.append(around)
    return _without_stray_blanks(lines, shown), main[0] if main else None


def text_of(lines: Sequence[str], numbers: Sequence[int], needles: Sequence[str] = (), *, numbered: bool) -> str:
    """The lines, as `12:text` if `numbered`, with a line of `GAP` where some are left out."""
    rows = []
    for before, number in zip([numbers[0] - 1, *numbers], numbers, strict=False):
        rows += [GAP] * (before != number - 1) + [f"{number}:" * numbered + shortened(lines[number - 1], needles)]
    return "\n".join(rows)


def shortened(line: str, needles: Iterable[str] = ()) -> str:
    """A very long line as the part around the first of `needles` that it holds, with its cuts marked."""
    if size(line) <= _LONGEST_LINE:
        return line
    lower = line.lower()
    found = next((at for needle in needles if (at := lower.find(needle.lower())) >= 0), 0)
    start = found - _LONGEST_LINE // 8 if size(line[:found]) > _LONGEST_LINE * 3 // 4 else 0
    return GAP * bool(start) + clip(line[start:], _LONGEST_LINE)


def _worth(line: str, weights: Mapping[str, float]) -> float:
    return sum(weights.get(stem, 0.0) for stem in set(words.stems(line[:2000])))


def subject(outline: Sequence[Definition], span: range, best: int) -> Definition | None:
    """The definition that the best line stands in, or that it is a comment on."""
    around = enclosing([one for one in outline if one.kind not in VALUES or not one.depth], best)
    opened = next((one for one in outline if one.line in span and one.kind not in VALUES), None)
    return opened if opened and best < opened.first and (not around or around.first < span.start) else around


def _best_lines(lines: Sequence[str], worth: Mapping[int, float], needed: Sequence[int], room: int) -> set[int]:
    nearness = dict(worth)
    for order in (sorted(worth), sorted(worth, reverse=True)):
        carried = 0.0
        for number in order:
            carried = max(worth[number], carried * _SPREAD)
            nearness[number] = max(nearness[number], carried)
    shown = {needed[0]}
    for number in [*needed, *sorted(nearness, key=lambda number: (-nearness[number], abs(number - needed[0])))]:
        if _cost(lines, shown | {number}) > room:
            break
        shown.add(number)
    return shown


def _cost(lines: Sequence[str], numbers: Iterable[int]) -> int:
    return sum(min(size(lines[number - 1]), _LONGEST_LINE) + _NUMBERING for number in numbers if number <= len(lines))


def _without_stray_blanks(lines: Sequence[str], shown: set[int]) -> list[int]:
    """A blank line stays only inside a run of lines."""
    kept = {number for number in shown if number <= len(lines)}
    while stray := {n for n in kept if not lines[n - 1].strip() and not {n - 1, n + 1} <= kept}:
        kept -= stray
    return sorted(kept)
