"""Judging one line by itself: its role by the rules, and how surely it reports a failure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memex import paths
from memex.digest import clean
from memex.digest.scoring import failure_words
from memex.digest.scoring.weights import Strength
from memex.text.encoding import read_text
from memex.text.lines import decode
from memex_rules import RuleError, load_files
from memex_rules.output import Role, Roles, roles

_JUDGED_WIDTH, _LONGEST_SUMMARY = 400, 160
_MEMORY, _LONGEST_BLOCK = 50_000, 300
_AS_ONES = bytes.maketrans(b"23456789", b"11111111")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_PLACE = re.compile(r"[\w)\]]\.[A-Za-z]\w{0,5}(?::\d+|\(\d+[,)]|:\[\d+|\"?,? (?:on )?line \d+)")
_COMPARISON = re.compile(
    r"[#+`-]* *(?:(?:expected|actual|received|got|want(?:ed)?|left|right|but (?:was|got))\b(?! = |[.,(\[])"
    r"|(?:found|required|obtained|passed in|result was|result should have been[^:]*) *:)",
    re.I,
)
_COUNT = re.compile(r"\b\d+ (?:\w+ )?(?:passed|failed|failures?|errors?|tests|warnings?|problems?)\b", re.I)
_STRENGTHS = dict.fromkeys([Role.VERDICT, Role.OUTCOME, Role.FAILURE], Strength.BY_RULE)
_UNSEEN = (Role.BOUNDARY, Role.OUTPUT, Role.SETTING, Role.MARKER)
_DULL = (*_UNSEEN, Role.NOISE)
_UNDER_A_TAG = (Role.NOISE, Role.PASSED, Role.LIBRARY, Role.SUMMARY, Role.FAILURE, Role.FRAME, Role.DETAIL)
_EMPTY_UNDER_A_TAG = re.compile(r"(?:\d+:|\[(?:info|warn|error)\])(?: [-=* ]*)?")
_UNDERLINE = re.compile(r"(?:\[\w+\])?[\s|│·:~-]*(?:\^|(?<= )~~|─┬|(?<=· )─)")
_CALM_TAG = re.compile(r"\[(?:warn|debug|trace)", re.I)


class Sense(NamedTuple):
    role: Role | None = None
    strength: float = 0
    """How surely the line reports a failure, from 0 to 1."""
    word: str = ""
    has_place: bool = False
    is_blank: bool = False
    """Empty, or only a rule or an underline."""


@dataclass(slots=True)
class Line:
    number: int
    text: str
    stamp: str
    sense: Sense
    starts_step: bool = False
    unread_twins: int = 0
    """Lines of the same form that a huge log's sample left out."""
    _bare: str | None = None

    @property
    def is_said(self) -> bool:
        """Whether a reader would see words here."""
        return not self.sense.is_blank and self.sense.role not in _UNSEEN

    @property
    def indent(self) -> int:
        text = clean.without_job(self.text)
        return len(text) - len(text.lstrip())

    @property
    def bare(self) -> str:
        """Its text without indentation, and without what a runner put before it."""
        if self._bare is None:
            self._bare = clean.without_tag(clean.without_job(self.text).strip())
        return self._bare

    @property
    def is_comparison(self) -> bool:
        """Whether it gives or introduces an expected or an actual value."""
        return self.sense.role is Role.DETAIL and _COMPARISON.match(self.bare) is not None


def is_pointed_at(lines: Sequence[Line], index: int) -> bool:
    """Whether the line is the source that a report blames: it is marked, or underlined."""
    line, below = lines[index], lines[min(index + 1, len(lines) - 1)]
    if line.sense.role is Role.DETAIL and line.bare.startswith((">", "Failure/Error")):
        return True
    return line.is_said and bool(_UNDERLINE.match(clean.without_job(below.text))) and not _UNDERLINE.match(line.text)


def neighbours(lines: Sequence[Line], index: int, direction: int, most: int) -> Iterator[int]:
    """The lines below one (1) or above it (-1), nearest first, up to the edge of its CI step or a gap in the sample."""
    for at in range(index + direction, index + direction * most, direction):
        is_adjacent = 0 <= at < len(lines) and lines[at].number - lines[index].number == at - index
        if not is_adjacent or lines[max(at, at - direction)].starts_step:
            return
        yield at


def parent(lines: Sequence[Line], index: int) -> int | None:
    """The nearest line above that is indented less."""
    depth = lines[index].indent
    above = neighbours(lines, index, -1, _LONGEST_BLOCK if depth else 0)
    return next((at for at in above if lines[at].is_said and lines[at].indent < depth), None)


class Judge:
    def __init__(self) -> None:
        self._roles = known_roles().roles
        self._senses: dict[bytes, Sense] = {}

    def line(self, number: int, data: bytes) -> Line:
        *earlier, last = clean.drawings(decode(data))
        stamp, text = clean.split_stamp(last)
        sense = self._sense(text)
        line = Line(number, text, stamp, sense, sense.role in (Role.BOUNDARY, Role.STEP))
        for drawing in dict.fromkeys(reversed(earlier)) if earlier else ():
            self._uncover(line, clean.split_stamp(drawing)[1])
        return line

    def _uncover(self, line: Line, covered: str) -> None:
        """Show what a redraw covered, if that was a failure or if the redraw says nothing."""
        sense = self._sense(covered)
        line.starts_step |= sense.role is Role.BOUNDARY
        if not line.text.strip() or (line.sense.role in _DULL and sense.role not in _DULL and not sense.is_blank):
            line.text, line.sense = covered, sense
        elif sense.strength >= Strength.FAILING > line.sense.strength:
            line.text, line.sense = f"{covered} {line.text}", sense

    def _sense(self, text: str) -> Sense:
        # Lines that differ only in digits other than 0 mean the same, and most lines of a long log do.
        key = text.encode().translate(_AS_ONES)
        if (sense := self._senses.get(key)) is None:
            sense = self._read(clean.without_job(text).strip())
            if len(self._senses) < _MEMORY and len(key) < _JUDGED_WIDTH:
                self._senses[key] = sense
        return sense

    def _read(self, text: str) -> Sense:
        bare = clean.without_tag(text)
        if not _ALPHANUMERIC.search(text) or (bare != text and _EMPTY_UNDER_A_TAG.fullmatch(text)):
            return Sense(is_blank=True)
        role = self._roles.of(text[:_JUDGED_WIDTH])
        if role is None and bare and bare != text:
            inner = self._roles.of(bare[:_JUDGED_WIDTH])
            role = inner if inner in _UNDER_A_TAG and not (inner is Role.FAILURE and _CALM_TAG.match(text)) else None
        if role not in (None, Role.SUMMARY, Role.DETAIL, *_STRENGTHS):
            return Sense(role)
        strength, word = failure_words.trouble(text)
        if role is None and failure_words.ends_in_success(text) and strength < Strength.CERTAIN:
            return Sense(Role.PASSED)
        if role is None and _COMPARISON.match(bare):
            role = Role.DETAIL
        elif role is None and strength >= Strength.FAILING and len(text) < _LONGEST_SUMMARY and _COUNT.search(text):
            role = Role.SUMMARY
        strength = _STRENGTHS.get(role, strength) if role else strength
        return Sense(role, strength, word, _PLACE.search(text, 0, _JUDGED_WIDTH) is not None)


class Knowledge(NamedTuple):
    roles: Roles
    fault: str = ""
    """Why the user's rules are not in use. The output is already read, so a faulty rule must not stop its digest."""


def known_roles() -> Knowledge:
    try:
        return Knowledge(roles(tuple(load_files("output", paths.config_dir() / "rules", read_text))))
    except RuleError as error:
        return Knowledge(roles(tuple(load_files("output"))), f"your output rules were skipped: {error}")
