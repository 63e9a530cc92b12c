"""Second thoughts about what a line is, once its neighbours are known."""

import itertools
import re

from memex.digest.scoring import families
from memex.digest.scoring.judge import Line, Sense
from memex.digest.scoring.weights import Strength
from memex_rules.output import Role

_HABIT, _LONGEST_TITLE = 5, 4
_LONGEST_ASIDE = 2000
_VERDICT = re.compile(r"\bFAIL(?:ED|URE)?\b|\b(?:Failed|ERROR)\s*$|\*\*\*\w")
_STATUS = re.compile(r"\] Error \d|(?i:exit(?:ed with)? (?:code|status))|^\W*FAIL(?:ED|URE)?\W*$")
_BANNER = "==="
_ENDINGS = (Role.SUMMARY, Role.VERDICT, Role.OUTCOME)
_PRINTED = (None, Role.DETAIL, Role.FRAME)


def reconsider(lines: list[Line]) -> None:
    _spread_library_frames(lines)
    for line in _superseded_by_a_retry(lines):
        line.sense = Sense(Role.NOISE)
    logged = []
    for heading, line in _asides(lines):
        if heading.bare.startswith(_BANNER):
            line.sense = Sense(Role.PASSED)
        else:
            logged.append(line)
    for run in _between_passing_tests(lines):
        if any(map(_alarms, run)):
            logged += run
        else:
            for line in run:
                line.sense = Sense(Role.PASSED)
    for line in logged:
        if line.sense.role is not Role.VERDICT:
            line.sense, line.is_red = Sense(None, min(line.sense.strength, Strength.INCIDENTAL), line.sense.word), False


def _spread_library_frames(lines: list[Line]) -> None:
    """The source line that a traceback quotes under a frame belongs to that frame."""
    for frame, line in itertools.pairwise(lines):
        quoted = frame.sense.role in (Role.LIBRARY, Role.FRAME) and line.sense.role is None and not line.sense.is_blank
        if quoted and line.indent > frame.indent and not frame.text.endswith((":", "{")):
            line.sense = Sense(frame.sense.role)


def _superseded_by_a_retry(lines: list[Line]) -> list[Line]:
    """What one attempt printed, if a later one prints it again or goes well."""
    if Role.RETRY not in {line.sense.role for line in lines}:
        return []
    found: list[Line] = []
    later: set[str] = set()
    attempt: list[Line] = []
    went_well = is_retried = False
    for line in reversed(lines):
        if line.sense.role is Role.RETRY:
            later.update(families.form(other.text) for other in attempt)
            attempt, is_retried = [], True
        elif line.starts_step or line.sense.role is Role.OUTPUT:
            later, attempt, went_well, is_retried = set(), [], line.starts_step, False
        elif line.sense.role is Role.VERDICT:
            went_well = False
        elif is_retried and line.is_said and (went_well or families.form(line.text) in later):
            found.append(line)
        else:
            attempt.append(line)
    return found


def _asides(lines: list[Line]) -> list[tuple[Line, Line]]:
    """Each line that stands under a heading such as RSpec's `Pending:`, after that heading."""
    found, heading, start = [], None, 0
    for index, line in enumerate(lines):
        if line.sense.is_blank:
            continue
        if heading and _is_under(heading, line, line.number - heading.number != index - start):
            found += [(heading, line)] * (line.sense.role is not Role.LIBRARY)
        else:
            heading, start = line if line.sense.role is Role.ASIDE else None, index
    return found


def _is_under(heading: Line, line: Line, is_after_gap: bool) -> bool:
    if heading.bare.startswith(_BANNER):
        return not (is_after_gap or line.starts_step or line.sense.role in _ENDINGS or line.bare.startswith(_BANNER))
    if heading.bare.startswith("#"):
        return line.bare.startswith("#  ") and line.sense.role is not Role.FAILURE
    return line.indent > heading.indent and line.number - heading.number < _LONGEST_ASIDE


def _between_passing_tests(lines: list[Line]) -> list[list[Line]]:
    """Errors and alarming titles from one passed test to the next, where they are a habit and failures are named."""
    groups = itertools.groupby(lines, lambda line: line.sense.role is Role.PASSED)
    runs = [list(run) for passed, run in groups if not passed][1:-1]
    noisy = [run for run in runs if (any(map(_alarms, run)) or _is_alarming_title(run)) and _is_harmless(run)]
    if len(noisy) < _HABIT or not any(map(_names_a_failure, lines)):
        return []
    return [[line for line in run if line.is_said and line.sense.role in _PRINTED] for run in noisy]


def _alarms(line: Line) -> bool:
    return line.sense.strength >= Strength.FAILING or line.sense.role is Role.DETAIL


def _is_alarming_title(run: list[Line]) -> bool:
    """Such as `# with invalid input`."""
    return len(run) <= _LONGEST_TITLE and any(line.sense.strength >= Strength.POSSIBLE for line in run)


def _marks_a_failure(line: Line) -> bool:
    """A test runner's or a compiler's own word, unlike an error that the tested code logs."""
    role, strength, _, has_place, _ = line.sense
    is_known = role in (Role.FAILURE, Role.SUMMARY, Role.VERDICT) or (has_place and strength > Strength.STRONG)
    return strength >= Strength.FAILING and (is_known or _VERDICT.search(line.text) is not None)


def _names_a_failure(line: Line) -> bool:
    """A count or an exit status does not say what failed, which could then be any error in the log."""
    return _marks_a_failure(line) and line.sense.role not in _ENDINGS and not _STATUS.search(line.text)


def _is_harmless(run: list[Line]) -> bool:
    has_gaps = run[-1].number - run[0].number >= len(run)
    compares = (
        any(line.sense.strength > Strength.STRONG for line in run) and sum(line.is_comparison for line in run) >= 2
    )
    return not (has_gaps or compares or any(line.starts_step or _marks_a_failure(line) for line in run))
