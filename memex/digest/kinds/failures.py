"""Failing tests, as one block for each cause and then the names of the other tests that it fails."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from memex.digest import clean
from memex.digest.parsing.reports import Report
from memex.digest.request import Request, fitting
from memex.digest.scoring import explanation, families
from memex.text.budget import plural, size

_VERBATIM, _WIDE, _NARROW = 300, 140, 90
_WIDTHS = (_VERBATIM, 220, _WIDE, _NARROW, 60)
"""For the lines that every block must have: the widest with which all fit. The first quotes the runner's own lines."""
_FULL_WIDTH, _MOST_LINES, _MOST_CAUSES, _MOST_FRAMES, _MOST_VARIANTS = 1200, 40, 1000, 4, 3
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
        report = self.first
        return _shortened(report, at, report.scanner.texts[at], width) if self.is_verbatim else _row(report, at, width)

    def text(self, width: int) -> str:
        first = self.first
        more = f" and {len(self.reports) - 1} more" if len(self.reports) > 1 else ""
        place = f", at {_shortened_path(first.place, width)}" if first.place else ""
        said = [clean.shorten(first.said, width)] if first.said else []
        name = first.title if width == _VERBATIM else first.name
        place = "" if width == _VERBATIM and first.frames and first.frames[0] in (*self.rows, *first.heading) else place
        rows = "".join(f"  {row}\n" for row in [*said, *(self.rows[at] for at in sorted(self.rows))])
        return f"{self.number}: {clean.shorten(name, max(width, 120))}{more}{place}\n{rows}"


def condense(reports: list[Report], request: Request) -> tuple[str, bool]:
    """The text, and whether it shows every message."""
    causes = _causes(reports)
    title = f"{plural(len(reports), 'failed test')}, {plural(len(causes), 'cause')}\n"
    leads, others = _varied_first(causes[:_MOST_CAUSES])
    shown, width, room = _blocks(leads, others, request.room - size(title), request.extra)
    left_out = sorted(set(causes) - set(shown), key=lambda cause: (cause.first.listed or math.inf, cause.number))
    is_all = set(leads) <= set(shown)
    names = _names(shown, left_out, room if left_out else room * 2 // 3)
    room = _elaborate(shown, room - size(names)) + size(names)
    return title + "".join(cause.text(width) for cause in shown) + _names(shown, left_out, room), is_all


def _causes(reports: list[Report]) -> list[_Cause]:
    """Tests have one cause if they fail at one place with the same words. The widest causes come first."""
    groups = defaultdict(list)
    for report in reports:
        words = " ".join([report.said, *(report.text(at) for at in _opening(report))])
        groups[report.place, _LISTED.sub("*", families.without_values(words))].append(report)
    causes = [_Cause(group, wording) for (_, wording), group in groups.items()]
    return sorted(causes, key=lambda cause: (not cause.wording, -len(cause.reports)))


def _varied_first(causes: list[_Cause]) -> tuple[list[_Cause], list[_Cause]]:
    """Those with a wording of their own, and the others. A fault that trips fifty assertions must not hide the next."""
    seen: Counter[str] = Counter()

    def traits(cause: _Cause) -> tuple[str, ...]:
        report = cause.first
        values = (word for at in _essential(report) for word in re.findall(r"[\w-]{4,}", report.text(at)[:200]))
        return cause.wording, cause.wording[:12], report.place.rpartition(":")[0], *sorted(set(values))

    waiting = {cause: traits(cause) for cause in causes}
    spread = Counter(trait for found in waiting.values() for trait in set(found))

    def familiarity(cause: _Cause) -> tuple[int, int]:
        """A word that several causes share, and that no block shows yet, is likely a fault of its own."""
        unseen = max((spread[trait] for trait in waiting[cause][3:] if not seen[trait]), default=0)
        return sum(min(seen[trait], 3) for trait in waiting[cause][:3]) - 3 * (unseen > 1), -unseen

    leads: list[_Cause] = []
    others: list[_Cause] = []
    while waiting:
        cause = min(waiting, key=familiarity) if len(leads) + len(others) < _MOST_LINES else next(iter(waiting))
        (others if seen[cause.wording] or not cause.wording else leads).append(cause)
        seen.update(set(waiting.pop(cause)))
    return leads, others


def _blocks(leads: list[_Cause], others: list[_Cause], room: int, extra: int) -> tuple[list[_Cause], int, int]:
    """The causes that are shown, how wide their lines are, and the room that is left."""

    def cost(cause: _Cause, width: int) -> int:
        report, cause.is_verbatim = cause.first, width == _VERBATIM
        placed = [at for at in report.frames[:1] if cause.is_verbatim and at not in report.heading]
        cause.rows = {at: cause.row(at, width) for at in [*_essential(report), *placed]}
        return size(cause.text(width))

    spare = min(60, room // 8)
    every = [*leads, *others] if len(others) < len(leads) + 5 else leads
    tries = [(_VERBATIM, every), *((each, leads) for each in _WIDTHS[1:])]
    width = next((each for each, causes in tries if sum(cost(cause, each) for cause in causes) <= room - spare), 0)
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
    """The start of the message."""
    message = report.message
    return _with_values(report, [at for at in message[:6] if at in (message[0], report.anchor)])


def _essential(report: Report) -> list[int]:
    """The start of the message, and its expected and actual values."""
    message = report.message[: 2 * _MOST_LINES]
    values = [at for at in explanation.differences(report.scanner.lines, message) if at in message]
    return sorted({*_opening(report), *(_with_values(report, values) if len(values) <= 2 else values)})


def _with_values(report: Report, found: list[int]) -> list[int]:
    """A line such as `TypeError:` or `Expected:` needs the one under it."""
    for at, below in itertools.pairwise(report.message[: 2 * _MOST_LINES]):
        if at in found and below not in found and report.text(at).endswith((":", "(", "//", "failed")):
            found = [*found, below]
    return sorted(found)


def _row(report: Report, at: int, width: int) -> str:
    return _shortened(report, at, report.text(at).strip().removeprefix(f"{report.place}: "), width)


def _shortened(report: Report, at: int, whole: str, width: int) -> str:
    lines, whole = report.scanner.lines, whole.strip()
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
    report = cause.first
    lines = report.scanner.lines
    told = [at for at in report.message if at not in cause.rows and report.text(at).strip()]
    told.sort(key=lambda at: not report.complains(at))
    yield from [(at, cause.row(at, _FULL_WIDTH)) for at, row in cause.rows.items() if "…" in row]
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[:1])
    if report.source is not None:
        yield report.source, cause.row(report.source, _VERBATIM)
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[1:3])
    if callers := report.callers:
        outer = callers[: _MOST_FRAMES - 1] + callers[_MOST_FRAMES - 1 :][-1:]
        yield len(lines), f"from {', '.join(_shortened_path(place, _WIDE) for place in outer)}"
    yield from ((at, cause.row(at, _VERBATIM)) for at in told[3:_MOST_LINES])
    wordings = {tuple(each.text(at) for at in _essential(each)): each for each in reversed(cause.reports[:50])}
    for other in [each for each in reversed(wordings.values()) if each is not report][:_MOST_VARIANTS]:
        said = " ".join(_row(other, at, _NARROW) for at in _essential(other))
        yield 3 * len(lines) + other.heading.start, f"in {clean.shorten(other.name, _WIDE)}: {said}"
    for at in report.printed[::-1][: _MOST_LINES // 4]:
        yield len(lines) + at, f"printed: {_row(report, at, _WIDE)}"


def _names(shown: list[_Cause], left_out: list[_Cause], room: int) -> str:
    """The tests that no block names: first one for each cause that has no block, then the rest in equal shares."""
    waiting = {cause: cause.reports for cause in left_out} | {cause: cause.reports[1:] for cause in shown}
    total = sum(map(len, waiting.values()))
    named: defaultdict[_Cause, list[str]] = defaultdict(list)
    suites: dict[_Cause, str] = {}
    room -= size(_OTHERS) + 40
    turns = itertools.zip_longest(*([(cause, each) for each in reports] for cause, reports in waiting.items()))
    for cause, report in filter(None, itertools.chain.from_iterable(turns)):
        suite = _SUITE.match(report.name)
        name = clean.shorten(
            report.name[suite.end() :] if suite and suites.get(cause) == suite[0] else report.name, _WIDE
        )
        suites[cause] = suite[0] if suite else ""
        if (room := room - size(name) - (2 if cause in named else len(str(cause.number)) + 3)) < 0:
            break
        named[cause].append(name)
    rows = "".join(f"{cause.number}: {', '.join(names)}\n" for cause, names in named.items())
    missing = total - sum(map(len, named.values()))
    closing = fitting([f"{plural(missing, 'more test')} not named"], 40) if missing else []
    return (_OTHERS + rows if rows else "") + "".join(closing)


def _shortened_path(place: str, width: int) -> str:
    """Without its first folders, if it is long."""
    parts = place.split("/")
    while len(parts) > 2 and len("/".join(parts)) > width // 2:
        parts = parts[1:]
    return place if len(parts) > place.count("/") else "…/" + "/".join(parts)
