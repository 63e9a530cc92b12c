"""Second thoughts about what a line is, once its neighbours are known."""

import itertools
import re

from memex.digest.judge import FAILING, Line, Sense
from memex_rules.output import Role

_INCIDENTAL = 0.12
"""The strength that is left to an error which did not fail anything."""
_HABIT = 5
_LONGEST_ASIDE = 2000
_VERDICT = re.compile(r"\bFAIL(?:ED|URE)?\b|\b(?:Failed|ERROR)\s*$|\*\*\*\w")
_PRINTED = (None, Role.DETAIL, Role.FRAME)


def reconsider(lines: list[Line]) -> None:
    _spread_library_frames(lines)
    for line in [*_asides(lines), *_logged_by_passing_tests(lines), *_in_patches(lines)]:
        if line.sense.role is not Role.VERDICT:
            line.sense, line.is_red = Sense(None, min(line.sense.strength, _INCIDENTAL), line.sense.word), False


def _spread_library_frames(lines: list[Line]) -> None:
    """The source line that a traceback quotes under a frame belongs to that frame."""
    for frame, line in itertools.pairwise(lines):
        quoted = frame.sense.role in (Role.LIBRARY, Role.FRAME) and line.sense.role is None and not line.sense.is_blank
        if quoted and line.indent > frame.indent and not frame.text.endswith((":", "{")):
            line.sense = Sense(frame.sense.role)


def _asides(lines: list[Line]) -> list[Line]:
    """What is indented under a heading such as RSpec's `Pending:`."""
    found, heading = [], None
    for line in lines:
        if line.sense.is_blank:
            continue
        if heading and line.indent > heading.indent and line.number - heading.number < _LONGEST_ASIDE:
            found += [line] * (line.sense.role is not Role.LIBRARY)
        else:
            heading = line if line.sense.role is Role.ASIDE else None
    return found


def _logged_by_passing_tests(lines: list[Line]) -> list[Line]:
    """Errors between one passed test and the next, where that happens often and real failures are marked."""
    groups = itertools.groupby(lines, lambda line: line.sense.role is Role.PASSED)
    runs = [list(run) for passed, run in groups if not passed][1:-1]
    noisy = [run for run in runs if any(map(_alarms, run)) and _is_harmless(run)]
    if len(noisy) < _HABIT or not any(map(_marks_a_failure, lines)):
        return []
    return [line for run in noisy for line in run if line.is_said and line.sense.role in _PRINTED]


def _alarms(line: Line) -> bool:
    return line.sense.strength >= FAILING or line.sense.role is Role.DETAIL


def _marks_a_failure(line: Line) -> bool:
    """A test runner's or a compiler's own word, unlike an error that the tested code logs."""
    role, strength, _, has_place, _ = line.sense
    is_known = role in (Role.FAILURE, Role.SUMMARY, Role.VERDICT) or (has_place and strength > 0.9)
    return strength >= FAILING and (is_known or _VERDICT.search(line.text) is not None)


def _is_harmless(run: list[Line]) -> bool:
    has_gaps = run[-1].number - run[0].number >= len(run)
    return not has_gaps and not any(line.starts_step or _marks_a_failure(line) for line in run)


def _in_patches(lines: list[Line]) -> list[Line]:
    """Unchanged lines of a patch are source text, whatever their words."""
    found, left = [], 0
    for line in lines:
        if hunk := line.text.startswith("@@") and re.match(r"@@ -\d+,(\d+) ", line.text):
            left = int(hunk[1][:6])
        elif left and line.text.startswith((" ", "-")):
            left -= 1
            found += [line] * (line.text.startswith(" ") and line.sense.strength > 0)
        elif line.text and not line.text.startswith("+"):
            left = 0
    return found
