"""Failing tests, as one block for each cause and then the names of the other tests that it fails."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from memex.digest import clean
from memex.digest.parsing.failure_reports import Report
from memex.digest.request import Request, joined
from memex.digest.scoring import explanation, similar_lines
from memex.text.budget import plural, size

_VERBATIM, _WIDE, _NARROW = 300, 140, 90
_WIDTHS = (_VERBATIM, 220, _WIDE, _NARROW, 60)
"""For the lines that every block must have: the widest with which all fit. The first quotes the runner's own lines."""
_FULL_WIDTH, _MOST_LINES, _MOST_CAUSES, _MOST_CALLERS, _MOST_VARIANTS = 1200, 40, 1000, 4, 3
_LISTED = re.compile(r"\[[^\]]*\]?|\{[^}]*\}?")
_SUITE = re.compile(r"[^\[]+(?=::| > | › )")
"""Of tests in a row from one suite or file, only the first is named with it."""
_OTHERS = "Also failing, under the line of their cause:\n"


@dataclass(eq=False)
class _Cause:
    reports: list[Report]
    wording: str
    """Its message without the values."""
    rows: dict[int, str] = field(default_factory=dict)
    """What is shown under its heading, by line."""
    is_verbatim: bool = False

    @property
    def first(self) -> Report:
        return self.reports[0]

    @property
    def number(self) -> int:
        return self.first.scanner.lines[self.first.heading.start].number

    def row(self, at: int, width: int) -> str:
        return _row(self.first, at, width, self.is_verbatim)

    def text(self, width: int) -> str:
        first = self.first
        more = f" and {len(self.reports) - 1} more" if len(self.reports) > 1 else ""
        place = f", at {first.place}" if first.place else ""
        said = [clean.shorten(first.said, width)] if first.said else []
        name = first.title if width == _VERBATIM else first.name
        place = "" if width == _VERBATIM and first.frames and first.frames[0] in (*self.rows, *first.heading) else place
        rows = joined(f"  {row}" for row in [*said, *(self.rows[at] for at in sorted(self.rows))])
        return f"{self.number}: {clean.shorten(name, max(width, 120))}{more}{place}\n{rows}"


def condense(reports: list[Report], request: Request) -> tuple[str, bool]:
    """The text, and whether it shows every message."""
    causes = _causes(reports)
    title = f"{plural(len(reports), 'failed test')}, {plural(len(causes), 'cause')}\n"
    # One fault that trips fifty assertions must not hide the next, so the widest cause of each wording leads.
    firsts = {cause.wording: cause for cause in reversed(causes[:_MOST_CAUSES]) if cause.wording}
    leads = [cause for cause in causes if firsts.get(cause.wording) is cause]
    others = sorted(set(causes[:_MOST_CAUSES]) - set(leads), key=lambda cause: cause.number)
    shown, width, room = _blocks(leads, others, request.room - size(title), request.extra)
    left_out = sorted(set(causes) - set(shown), key=lambda cause: (cause.first.listed or math.inf, cause.number))
    is_all = set(leads) <= set(shown)
    names = _names(shown, left_out, room * 2 // 3)
    room = _elaborate(shown, room - size(names)) + size(names)
    return title + "".join(cause.text(width) for cause in shown) + _names(shown, left_out, room), is_all


def _causes(reports: list[Report]) -> list[_Cause]:
    """Tests have one cause if they fail at one place with the same words. The widest causes come first."""
    groups = defaultdict(list)
    for report in reports:
        words = " ".join([report.said, *(report.text(at) for at in _opening(report))])
        groups[report.place, _LISTED.sub("*", similar_lines.without_values(words))].append(report)
    causes = [_Cause(group, wording) for (_, wording), group in groups.items()]
    return sorted(causes, key=lambda cause: (not cause.wording, -len(cause.reports)))


def _blocks(leads: list[_Cause], others: list[_Cause], room: int, extra: int) -> tuple[list[_Cause], int, int]:
    """The causes that are shown, how wide their lines are, and the room that is left."""

    def cost(cause: _Cause, width: int) -> int:
        report, cause.is_verbatim = cause.first, width == _VERBATIM
        placed = [at for at in report.frames[:1] if cause.is_verbatim and at not in report.heading]
        cause.rows = {at: cause.row(at, width) for at in [*_essential(report), *placed]}
        return size(cause.text(width))

    spare = min(60, room // 8)
    width = next((each for each in _WIDTHS if sum(cost(cause, each) for cause in leads) <= room - spare), 0)
    if not width:
        needed = sum(cost(cause, _WIDE) for cause in leads) + spare
        width, room = (_WIDE, needed) if needed <= room + extra else (_NARROW, room)
    shown: list[_Cause] = []
    for causes in (leads, others):
        for cause in causes:
            if (needed := cost(cause, width)) <= room - spare:
                shown.append(cause)
                room -= needed
        # Once every wording is shown, further blocks share the room with the names of the tests that are left.
        spare = max(spare, min(room // 2, size(_names(shown, others, room))))
    return shown, width, room


def _opening(report: Report) -> list[int]:
    """The start of the message. A line such as `TypeError:` or `Expected:` needs the one under it."""
    found = [at for at in report.message[:6] if at in (report.message[0], report.anchor)]
    for at, below in itertools.pairwise(report.message[:_MOST_LINES]):
        if at in found and below not in found and report.text(at).endswith((":", "(", "//", "failed")):
            found.append(below)
    return sorted(found)


def _essential(report: Report) -> list[int]:
    """The start of the message, and its expected and actual values."""
    message = report.message[: 2 * _MOST_LINES]
    values = [at for at in explanation.differences(report.scanner.lines, message) if at in message]
    return sorted({*_opening(report), *values})


def _row(report: Report, at: int, width: int, is_verbatim: bool = False) -> str:
    lines, whole = report.scanner.lines, report.scanner.texts[at].strip()
    if not is_verbatim:
        whole = report.text(at).strip().removeprefix(f"{report.place}: ").strip()
    text = whole if explanation.differs_only_in_spaces(lines, at) else clean.tidy(whole)
    rest = explanation.first_difference(lines, at) if len(text) > width else None
    return clean.shorten(text, width, 0 if rest is None else len(text) - rest)


def _elaborate(causes: list[_Cause], room: int) -> int:
    """Give each block its next most telling line in turn. Returns the room that is left."""
    for turn in itertools.zip_longest(*map(_details, causes)):
        for cause, (at, row) in ((cause, detail) for cause, detail in zip(causes, turn, strict=True) if detail):
            if (cost := size(row) - size(cause.rows.get(at, "")) + 3 * (at not in cause.rows)) <= room:
                cause.rows[at], room = row, room - cost
    return room


def _details(cause: _Cause) -> Iterator[tuple[int, str]]:
    """Further rows, the most telling first. One that quotes no line of the report has a key past the last line."""
    report, end = cause.first, len(cause.first.scanner.lines)
    told = [at for at in report.message if at not in cause.rows and report.text(at).strip()]
    yield from [(at, cause.row(at, _FULL_WIDTH)) for at, row in cause.rows.items() if "…" in row]
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[:1])
    if report.source is not None:
        yield report.source, cause.row(report.source, _VERBATIM)
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[1:3])
    if callers := report.callers:
        nearest, rest = callers[: _MOST_CALLERS - 1], callers[_MOST_CALLERS - 1 :]
        yield end, f"from {', '.join(nearest + ['…'] * (len(rest) > 1) + rest[-1:])}"
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[3:_MOST_LINES])
    variants = {tuple(each.text(at) for at in _essential(each)): each for each in reversed(cause.reports[:50])}
    for other in [each for each in reversed(variants.values()) if each is not report][:_MOST_VARIANTS]:
        said = " ".join(_row(other, at, _NARROW) for at in _essential(other))
        yield 2 * end + other.heading.start, f"in {clean.shorten(other.name, _WIDE)}: {said}"
    for at in report.printed[::-1][: _MOST_LINES // 4]:
        yield end + at, f"printed: {_row(report, at, _WIDE)}"


def _names(shown: list[_Cause], left_out: list[_Cause], room: int) -> str:
    """The tests that no block names: first one for each cause that has no block, then the rest in equal shares."""
    waiting = {cause: cause.reports for cause in left_out} | {cause: cause.reports[1:] for cause in shown}
    total = sum(map(len, waiting.values()))
    named: defaultdict[_Cause, list[str]] = defaultdict(list)
    suites: dict[_Cause, str] = {}
    room -= size(_OTHERS) + 40
    turns = itertools.zip_longest(*([(cause, each) for each in reports] for cause, reports in waiting.items()))
    for cause, report in filter(None, itertools.chain.from_iterable(turns)):
        suite = found[0] if (found := _SUITE.match(report.name)) else ""
        name = clean.shorten(report.name.removeprefix(suite) if suites.get(cause) == suite else report.name, _WIDE)
        suites[cause] = suite
        if (room := room - size(name) - (2 if cause in named else len(str(cause.number)) + 3)) < 0:
            break
        named[cause].append(name)
    rows = "".join(f"{cause.number}: {', '.join(names)}\n" for cause, names in named.items())
    missing = total - sum(map(len, named.values()))
    return (_OTHERS + rows if rows else "") + (f"{plural(missing, 'more test')} not named\n" if missing else "")
