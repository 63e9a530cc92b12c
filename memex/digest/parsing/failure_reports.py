"""The report of each failed test: its name, its message, and the innermost place in the user's code."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from memex.digest import clean
from memex.digest.parsing.scanner import Scanner
from memex.digest.scoring.line_roles import Sense, is_pointed_at
from memex.digest.scoring.weights import Strength
from memex_rules.output import Part, Role

_LONGEST_GUESS, _LONGEST_ABOVE = 60, 60
_PLACE = re.compile(
    r"(?<![^\s(\[\"'@])(?:file://)?(?P<path>(?:[A-Za-z]:(?=\\)|node:)?[^\s:()\[\]\"'@]*(?:@[^\s:()\"']+)?"
    r"\.[A-Za-z]\w{0,5})(?::|:line |\"?,? (?:on )?line |\()(?P<line>\d+)"
)
_ENTRY = re.compile(r"[\w./-]+\.\w+:\d+:(?: |$)")
"""How Go and others start each thing that a test logs."""
_ONLY_A_PLACE = re.compile(
    r"(?:[#@] *(?:at )?|#\d+ +|at |from |Error Trace:\s*)?\S+(?::| line )\d+(?::\d+)?(?:: \w+|[:.])?$"
)
_TEST_FRAME = re.compile(
    r"at (?:app//)?([a-z][\w.]*?)\.[A-Z][^(]*\(\w+(?:Tests?|Spec|IT)\.(?:java|kt|scala|groovy):\d+\)"
)
_COMPLAINT = re.compile(r"(?i)\b(?:want(?:ed)?|got|expect\w*|should|must|but|not)\b|!=")
_COUNTS_TESTS = re.compile(
    r"(?i)\b\d+ (?:tests?|specs?|examples?|assertions?|passing|failing|passed)\b|\b(?:tests?(?: run)?|passed):? +\d"
)
_STOPS = (Role.VERDICT, Role.OUTCOME, Role.SCRIPT)
_FRAMES = (Role.FRAME, Role.LIBRARY)


@dataclass(eq=False)
class Report:
    scanner: Scanner
    name: str
    heading: range
    said: str = ""
    """A message that the heading itself gives."""
    body: list[int] = field(default_factory=list)
    title: str = ""
    """The runner's own line for the test, without a message."""
    listed: int = 0
    """Its line in the runner's closing list, if there is one."""

    def __post_init__(self) -> None:
        rows = " ".join(self.scanner.texts[at].strip() for at in self.heading)
        self.title = clean.tidy(rows.removesuffix(self.said).rstrip(" -:") if self.said else rows)

    @property
    def extent(self) -> list[int]:
        return sorted([*self.heading, *self.body])

    @cached_property
    def _own(self) -> list[int]:
        """The body without blank lines, and without what the test printed where the runner sets that apart."""
        scanner = self.scanner
        own = itertools.takewhile(lambda at: not scanner.match(Part.CAPTURED, at), self.body)
        return [at for at in own if scanner.lines[at].is_said and scanner.lines[at].sense.role is not Role.NOISE]

    @cached_property
    def frames(self) -> list[int]:
        """The lines that give a place in the user's code, the innermost first."""
        lines = self.scanner.lines
        placed = [at for at in self._own if self.place_at(at) and self._is_users(at)]
        frames = [at for at in placed if self._is_frame(at)]
        if frames and ".py:" in self.place_at(frames[0]):
            return frames[::-1]
        causes = [at for at in self._own if lines[at].bare.startswith("Caused by: ")]
        root = [at for at in frames if causes and at > causes[-1]]
        start = self.message[0] if self.message else 0
        # The place that opens a message, or stands just above it, is where it was raised.
        opening = [at for at in placed if at == start and _ENTRY.match(lines[at].bare)]
        opening += [at for at in placed if at in self._marked]
        below = [at for at in frames if at > start]
        headed = [at for at in self.heading if self.place_at(at)]
        others = [at for at in placed if at not in self.message]
        return list(dict.fromkeys([*opening, *root, *below, *frames, *headed, *others]))

    @property
    def place(self) -> str:
        return self.place_at(self.frames[0]) if self.frames else ""

    @property
    def callers(self) -> list[str]:
        """The user's other frames, from the inside out."""
        places = dict.fromkeys(self.place_at(at) for at in self.frames if self._is_frame(at))
        return [place for place in places if place != self.place]

    @cached_property
    def message(self) -> list[int]:
        """The lines that say what went wrong, and those that follow them."""
        lines = self.scanner.lines
        if self._marked:
            after = [at for at in self._worded if at > self._marked[-1]]
            return [at for at in self._marked if self.text(at)] + after
        calls = [at for at in self._own if lines[at].bare.startswith('File "')]
        if calls and (raised := [at for at in self._worded if at > calls[-1]]):
            return raised
        start = self._worded.index(self.anchor) if self.anchor is not None else 0
        is_near_top = start < 3 and not any(_ENTRY.match(lines[at].bare) for at in self._worded[: start + 1])
        return self._worded[0 if is_near_top else start :]

    @cached_property
    def anchor(self) -> int | None:
        """Where no rule marks the message: the line that sounds most like it."""
        lines, worded = self.scanner.lines, self._worded
        if entries := [at for at in worded if _ENTRY.match(lines[at].bare)]:
            complaints = (at for at in entries if _COMPLAINT.search(lines[at].bare, 0, 300))
            troubles = (at for at in reversed(entries) if lines[at].sense.strength >= Strength.POSSIBLE)
            return next(complaints, None) or next(troubles, entries[-1])
        strong = (at for at in worded if lines[at].sense.strength >= Strength.FAILING or lines[at].is_comparison)
        return next(strong, worded[0] if worded else None)

    @cached_property
    def source(self) -> int | None:
        """The line of source at the innermost place, if the report quotes it."""
        lines, frame = self.scanner.lines, self.frames[0] if self.frames else -1
        if frame + 1 in self._own and lines[frame + 1].sense == Sense(Role.FRAME) and ".py:" in self.place:
            return frame + 1
        blamed = [at for at in self._own if is_pointed_at(lines, at) and at not in self._marked]
        if ".py:" in self.place:
            return next((at for at in reversed(blamed) if at < frame and lines[at].bare.startswith(">")), None)
        return blamed[0] if blamed else None

    @property
    def printed(self) -> list[int]:
        """What the test logged or printed before it failed. Source that the runner quotes is not among it."""
        lines, own = self.scanner.lines, set(self._own)
        captured = [at for at in self.body if at not in own and lines[at].is_said and lines[at].sense.role is None]
        is_quoted = self.source or any(lines[at].bare.startswith('File "') for at in own)
        return [at for at in self._worded if at not in self.message and self.text(at) and not is_quoted] + captured

    def text(self, at: int) -> str:
        """A line without the mark that the runner put before it."""
        found = self.scanner.match(Part.MESSAGE, at)
        text = self.scanner.texts[at]
        return text.partition(found[0])[2] if found and found[0] else clean.without_tag(text.lstrip()) or text.lstrip()

    def place_at(self, at: int) -> str:
        found = _PLACE.search(self.scanner.texts[at], 0, 600)
        if not found or self.scanner.is_foreign(found["path"]):
            return ""
        return f"{found['path'].removeprefix('./')}:{found['line']}"

    @cached_property
    def _marked(self) -> list[int]:
        """The last run of lines that a rule marks as the message. Earlier runs are errors that led to it."""
        marked: list[int] = []
        for at in self.body:
            if self.scanner.match(Part.CAPTURED, at):
                break
            if found := self.scanner.match(Part.MESSAGE, at):
                is_repeat = marked and found[0].startswith(("Error", "error")) and at - marked[-1] < len(self.body)
                marked = [*marked, at] if marked and at == marked[-1] + 1 else marked if is_repeat else [at]
        return marked

    @cached_property
    def _worded(self) -> list[int]:
        return [at for at in self._own if not self._is_frame(at) and not self.scanner.is_excerpt(at)]

    @cached_property
    def _package(self) -> str:
        """On the JVM a frame has no path. The user's code is what shares the start of the test's package."""
        lines = self.scanner.lines
        tests = ((at, found) for at in reversed(self._own) if (found := _TEST_FRAME.match(lines[at].bare)))
        at, found = next(tests, (0, None))
        depth = 4 if lines[at].sense.role is Role.LIBRARY else 2
        return f"at {'.'.join(found[1].split('.')[:depth])}." if found else ""

    def _is_users(self, at: int) -> bool:
        line = self.scanner.lines[at]
        if self._package and line.bare.startswith("at "):
            return line.bare.replace("at app//", "at ").startswith(self._package)
        return line.sense.role is not Role.LIBRARY

    def _is_frame(self, at: int) -> bool:
        line = self.scanner.lines[at]
        return line.sense.role in _FRAMES or (line.sense.has_place and _ONLY_A_PLACE.match(line.bare) is not None)


def reports(scanner: Scanner) -> tuple[list[Report], set[int]]:
    """One report for each failed test, and the lines that reports take up or that only repeat them."""
    lines = scanner.lines
    if not any(line.sense.strength >= Strength.FAILING for line in lines):
        return [], set()
    found = _headed(scanner, Part.TEST)
    if not any(report.frames or report.message or report.said for report in found):
        found = _named_below(scanner)
    if not found and any(_COUNTS_TESTS.search(line.text[:200]) for line in lines[-400:]):
        found = [report for report in _headed(scanner, Part.TEST_GUESS) if report.frames and report.message]
    taken = {at for report in found for at in report.extent}
    named = [
        Report(scanner, match["name"], range(at, at + 1), match.groupdict().get("message") or "")
        for at in range(len(lines))
        if at not in taken
        and lines[at].sense.strength >= Strength.FAILING
        and (match := scanner.match(Part.TEST_NAMED, at))
    ]
    taken.update(report.heading.start for report in named)
    return _distinct(found, named), taken


def _headed(scanner: Scanner, part: Part) -> list[Report]:
    lines = scanner.lines
    found: list[Report] = []
    printed: defaultdict[str, list[int]] = defaultdict(list)
    body: list[int] | None = None
    opened = skip_to = 0
    is_running = False
    for at, line in enumerate(lines):
        if at < skip_to:
            continue
        if at and not scanner.follows(at):
            body = None
        if scanner.may_open(at) and line.sense.role is not Role.SUMMARY and (match := scanner.match(part, at)):
            skip_to, name = at + match[0].count("\n") + 1, " ".join(match["name"].split())
            opened, body, is_running = at, printed.pop(name, []), False
            found.append(Report(scanner, name, range(at, skip_to), match.groupdict().get("message") or "", body))
        elif line.sense.role is Role.NOISE and (match := scanner.match(Part.TEST_START, at)):
            opened, body, is_running = at, printed[match["name"]], True
        elif body is not None and is_running and line.sense.role not in (Role.PASSED, *_STOPS):
            body.append(at)
        elif body is not None:
            if _ends(scanner, opened, at) or (part is Part.TEST_GUESS and len(body) > _LONGEST_GUESS):
                body = None
            else:
                body.append(at)
    return found


def _ends(scanner: Scanner, opened: int, at: int) -> bool:
    line = scanner.lines[at]
    if line.sense.role in _STOPS and not line.sense.has_place:
        return True
    # What a test prints may look like anything, but stands deeper than the test's name.
    if line.indent > scanner.lines[opened].indent + 2:
        return False
    is_count = line.sense.role is Role.SUMMARY and not line.sense.word.endswith(("rror", "xception"))
    return is_count or line.sense.role is Role.PASSED or scanner.match(Part.TEST_END, at) is not None


def _named_below(scanner: Scanner) -> list[Report]:
    found, start = [], 0
    for at, line in enumerate(scanner.lines):
        if line.sense.role is Role.PASSED or not scanner.follows(at):
            start = at + (line.sense.role is Role.PASSED)
        elif line.sense.strength >= Strength.FAILING and (match := scanner.match(Part.TEST_BELOW, at)):
            above = range(max(start, at - _LONGEST_ABOVE), at)
            # Errors that earlier, passing tests logged stand above the last one.
            first = max((row for row in above if scanner.lines[row].sense.strength > Strength.STRONG), default=at)
            while first > above.start and scanner.is_excerpt(first - 1) and scanner.texts[first - 1]:
                first -= 1
            found.append(Report(scanner, match["name"], range(at, at + 1), body=list(range(first, at))))
            start = at + 1
    return found


def _distinct(found: list[Report], named: list[Report]) -> list[Report]:
    """Runners name a test as it fails, again with its report, and again at the end; and they fail its parents."""
    for report, following in reversed(list(itertools.pairwise(found))):
        # Vitest lists the tests that share an error above it.
        is_listed = not report.body and report.heading.stop == following.heading.start
        if is_listed and report.scanner.lines[report.heading.start].bare.startswith("FAIL "):
            report.body = following.body
    told = {(each.name, each.place): each for each in reversed(found) if each.frames or each.message or each.said}
    kept = sorted(told.values(), key=lambda report: report.heading.start)
    waiting = defaultdict(list)
    for report in kept:
        waiting[report.name].append(report)
    for report in named:
        # pytest's closing list has each test's whole name, which is what runs it again.
        path, _, name = report.name.partition("::")
        if "." in path and (same := waiting[" ".join(name.replace("::", ".").split())]):
            same[0].name, same[0].title = report.name, report.title
            same.pop(0).listed = report.heading.start
    exact = {*waiting, *(report.name for report in kept)}
    names = "\n".join(exact)
    untold = {each.name: each for each in [*found, *named] if each.name not in exact and each.name not in names}
    return kept + list(untold.values())
