"""How much of a shown line's worth passes to the line beside it."""

import itertools
import re
from collections.abc import Iterator

from memex.digest import clean
from memex.digest.scoring.judge import is_pointed_at
from memex.digest.scoring.weigh import Weighed
from memex.digest.scoring.weights import Lent, Strength
from memex_rules.output import Role

_ROUTINE, _LONGEST_LIST, _LONGEST_MESSAGE = 40, 100, 40
_NEAR, _LONGEST_JOB = 6, 500
_ECHO = re.compile(r"(?:\++|\$|>) \w|(?:Step \d+/\d+ :|\[[\w -]*\d+/\d+\]) [A-Z]+ |(?:Running|Executing)\b")


def share(log: Weighed, origin: int, shown: int, index: int, usual: float) -> float:
    """The share that passes from `shown` to `index`, in the block that grew from `origin`."""
    line, source = log.lines[index], log.lines[shown]
    is_last_before = index < shown and not any(between.is_said for between in log.lines[index + 1 : shown])
    if is_last_before and shown in log.endings:
        return usual  # where a step hangs or dies, its last line says what it was doing
    if is_last_before and line.sense.role is Role.NOISE and source.sense.strength > Strength.STRONG:
        return Lent.INTERRUPTED_PROGRESS  # so does a line of progress, when an error interrupts it
    if line.sense.role is Role.LIBRARY:
        is_nearest = abs(index - shown) == 1 and source.sense.role is not Role.LIBRARY
        return Lent.NEAREST_LIBRARY_FRAME if is_nearest else 0
    if line.sense.role in Lent.BY_ROLE:
        return Lent.BY_ROLE[line.sense.role]
    is_alike = log.families[index] == log.families[shown] or line.sense.word == source.sense.word != ""
    if is_alike and line.sense.strength > Strength.STRONG:
        return Lent.NEXT_IN_LIST  # the next entry in a list of failures does not explain this one
    if line.sense.strength < Strength.NOTABLE and log.family_sizes[log.families[index]] > _ROUTINE:
        return usual * Lent.ROUTINE
    depth = line.indent - log.lines[origin].indent
    if index < shown:
        belongs = line.sense.has_place
    else:
        is_introduced = source.text.rstrip().endswith(":")
        is_change = line.text.lstrip().startswith(("+", "-"))
        belongs = depth > 0 or line.sense.has_place or line.sense.strength > 0 or is_introduced or is_change
    return max(usual, Lent.INSIDE) if belongs else usual


def place(log: Weighed, index: int) -> int | None:
    """The first line under a failure that gives a file and line in the user's code, if the failure has none."""
    line = log.lines[index]
    for below, other in enumerate(log.lines[index + 1 : index + _LONGEST_MESSAGE], index + 1):
        is_another = other.sense.strength > Strength.STRONG or other.sense.role is Role.PASSED or other.starts_step
        if line.sense.has_place or is_another or other.number - line.number != below - index:
            return None
        if other.sense.role is Role.FRAME or other.sense.has_place:
            return below
    return None


def quoted_source(log: Weighed, index: int) -> list[int]:
    """The line of source that an error points at. Compilers put it under the error, and interpreters above."""
    for near in (range(index + 1, index + _NEAR), range(index - 1, index - _NEAR, -1)):
        for at in near:
            if not 0 <= at < len(log.lines) - 1 or log.lines[at].sense.strength > Strength.STRONG:
                break
            if is_pointed_at(log.lines[at], log.lines[at + 1]):
                return [at] if log.lines[at].sense.role is not Role.LIBRARY else []
    return []


def last_actions(log: Weighed, index: int) -> list[int]:
    """What was under way at a failure: the last line before its report, and the last command that was echoed."""
    above = list(
        itertools.takewhile(
            lambda at: not log.lines[at + 1].starts_step, range(index - 1, max(index - _LONGEST_LIST, -1), -1)
        )
    )
    plain = [at for at in above if log.lines[at].is_said and not log.lines[at].sense.strength]
    last = (
        at
        for at in plain
        if log.lines[at].indent <= log.lines[index].indent and log.lines[at].sense.role in (None, Role.NOISE)
    )
    echoed = (at for at in plain if _ECHO.match(log.lines[at].bare))
    return [at for at in (next(last, None), next(echoed, None)) if at is not None]


def job_start(log: Weighed, index: int) -> int | None:
    """Where parallel jobs print in turn: the first line of the failure's job, which says what the job does."""
    job = clean.job_of(log.lines[index].text)
    above = range(max(0, index - _LONGEST_JOB), index) if job.startswith("#") else ()
    return next((at for at in above if clean.job_of(log.lines[at].text) == job), None)


def heading(log: Weighed, index: int) -> int | None:
    """The line that an indented failure stands under, which names its file or its test."""
    line = log.lines[index]
    depth = line.indent
    for above in range(index - 1, max(index - _LONGEST_LIST, -1) if depth else index, -1):
        other = log.lines[above]
        if line.number - other.number != index - above or other.sense.role is Role.NOISE:
            return None
        if not other.sense.is_blank and other.indent < depth:
            return None if other.sense.role is Role.PASSED else above
    return None


def around(log: Weighed, index: int, step: int) -> Iterator[int]:
    """The lines in one direction from a failure, as far as they could belong with it."""
    lines = log.lines
    for other in range(index + step, index + step * _LONGEST_LIST, step):
        if not 0 <= other < len(lines) or lines[other].number - lines[index].number != other - index:
            return
        if lines[max(other, other - step)].starts_step or lines[other].sense.role in (Role.PASSED, Role.ASIDE):
            return
        yield other
