"""The few lines of a failure's report that say what was wrong, however long the report is."""

import itertools
import re
from collections.abc import Iterator, Sequence

from memex.digest.scoring.line_roles import Line, is_pointed_at, neighbours
from memex.digest.scoring.weights import Strength
from memex_rules.output import Role

_LONGEST_REPORT, _LONGEST_VALUE, _LONGEST_LIST, _LONGEST_MESSAGE, _NEAR = 80, 60, 10, 40, 6
_CHANGES = 2
_ECHO = re.compile(r"(?:\++|\$) [\w./]")
_LONGEST_COMMAND_OUTPUT = 100
_DIFF_HEADINGS = ("---", "+++")


def values(lines: Sequence[Line], index: int) -> list[int]:
    """For the failure at `index`: the values that differ and where, or a diff's first changes."""
    if lines[index].sense.role in (Role.SUMMARY, Role.VERDICT):
        return []
    return differences(lines, list(_up_to_a_failure(lines, index, 1, _LONGEST_REPORT)))


def place(lines: Sequence[Line], index: int) -> int | None:
    """The first line under a failure that gives a file and line in the user's code, if the failure has none."""
    below = () if lines[index].sense.has_place else _up_to_a_failure(lines, index, 1, _LONGEST_MESSAGE)
    return next((at for at in below if lines[at].sense.role is Role.FRAME or lines[at].sense.has_place), None)


def quoted_source(lines: Sequence[Line], index: int) -> int | None:
    """The line of source that an error points at. Compilers put it under the error, and interpreters above."""
    near = (at for direction in (1, -1) for at in _up_to_a_failure(lines, index, direction, _NEAR))
    return next((at for at in near if is_pointed_at(lines, at) and lines[at].sense.role is not Role.LIBRARY), None)


def command(lines: Sequence[Line], index: int) -> int | None:
    """The last command that a shell echoed before the failure, as under `set -x`."""
    above = _up_to_a_failure(lines, index, -1, _LONGEST_COMMAND_OUTPUT)
    return next((at for at in above if _ECHO.match(lines[at].bare)), None)


def _up_to_a_failure(lines: Sequence[Line], index: int, direction: int, most: int) -> Iterator[int]:
    near = neighbours(lines, index, direction, most)
    return itertools.takewhile(lambda at: lines[at].sense.strength <= Strength.STRONG or lines[at].is_comparison, near)


def differences(lines: Sequence[Line], report: list[int]) -> list[int]:
    """Of the lines of a report: the expected and the actual value and where they part, or a diff's first changes."""
    labels = [at for at in report if lines[at].is_comparison][:2]
    found = [*labels, *(_parting(lines, *labels) if len(labels) == 2 else ())]
    changes = [[at for at in report if _is_change(lines[at], sign)] for sign in "-+"]
    # Dashes alone are a list.
    if changes[1] or any(lines[at].bare.startswith(("@@", *_DIFF_HEADINGS)) for at in report):
        found += [at for side in changes for at in side[:_CHANGES]]
    return found


def first_difference(lines: Sequence[Line], index: int) -> int | None:
    """If this line is one of two values that are compared: how many of its characters follow their common start."""
    for ours, theirs in _compared(lines, index, 2):
        same = sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, ours, theirs)))
        return len(ours) - same if ours != theirs else None
    return None


def differs_only_in_spaces(lines: Sequence[Line], index: int) -> bool:
    """Whether tidying this line would make it look like the one that it is compared with."""
    pairs = _compared(lines, index, _LONGEST_LIST)
    return any(ours != theirs and ours.split() == theirs.split() for ours, theirs in pairs)


def _compared(lines: Sequence[Line], index: int, reach: int) -> Iterator[tuple[str, str]]:
    """The line's value, with each value nearby that it could be compared with."""
    line = lines[index]
    others = (*lines[index + 1 : index + 1 + reach], *reversed(lines[max(0, index - reach) : index]))
    if line.is_comparison:
        yield from ((_value(line), _value(other)) for other in others if other.is_comparison)
    for sign, opposite in ("-+", "+-"):
        if _is_change(line, sign):
            yield from ((_change(line)[1:], _change(other)[1:]) for other in others if _is_change(other, opposite))


def _value(line: Line) -> str:
    return line.bare.partition(":")[2].lstrip()


def _change(line: Line) -> str:
    """pytest puts an `E` before each line of its diff."""
    return line.bare.removeprefix("E ").lstrip()


def _parting(lines: Sequence[Line], first: int, second: int) -> tuple[int, ...]:
    """The first lines in which two values differ, if each takes several lines under its label."""
    for pair in zip(range(first + 1, second), neighbours(lines, second, 1, _LONGEST_VALUE), strict=False):
        if lines[pair[0]].bare != lines[pair[1]].bare:
            return pair if all(lines[at].is_said for at in pair) else ()
    return ()


def _is_change(line: Line, sign: str) -> bool:
    text = _change(line)
    return text.startswith(sign) and not text.startswith(sign * 2) and line.is_said and not line.is_comparison
