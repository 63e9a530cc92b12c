"""How much of a shown line's worth passes to the line beside it."""

from memex.digest.weigh import Weighed, indent
from memex_rules.output import Role

DOWN, UP, UP_FROM_END = 0.82, 0.66, 0.95
"""The shares for an ordinary line: below a failure, above one, and on the way back from a step's end."""

_INSIDE = 0.93
_BY_ROLE = {Role.DETAIL: 0.97, Role.FRAME: 0.82, Role.PASSED: 0.02, Role.NOISE: 0.02}
_ROUTINE, _LONGEST_LIST = 40, 100


def share(log: Weighed, origin: int, shown: int, index: int, usual: float) -> float:
    """The share that passes from `shown` to `index`, in the block that grew from `origin`."""
    line, source = log.lines[index], log.lines[shown]
    if shown in log.endings and index == shown - 1:
        return usual  # where a step hangs or dies, its last line says what it was doing
    if line.sense.role is Role.LIBRARY:
        is_nearest = abs(index - shown) == 1 and source.sense.role is not Role.LIBRARY
        return 0.25 if is_nearest else 0.0
    if line.sense.role in _BY_ROLE:
        return _BY_ROLE[line.sense.role]
    if log.families[index] == log.families[shown] and line.sense.strength > 0.9:
        return 0.4  # the next entry in a list of failures does not explain this one
    if line.sense.strength < 0.45 and log.family_sizes[log.families[index]] > _ROUTINE:
        return usual * 0.6
    depth = indent(line) - indent(log.lines[origin])
    if index < shown:
        belongs = line.sense.has_place
    else:
        is_introduced = source.text.rstrip().endswith(":")
        is_change = line.text.lstrip().startswith(("+", "-"))
        belongs = depth > 0 or line.sense.has_place or line.sense.strength > 0 or is_introduced or is_change
    return max(usual, _INSIDE) if belongs else usual


def heading(log: Weighed, index: int) -> int | None:
    """The line that an indented failure stands under, which names its file or its test."""
    line = log.lines[index]
    depth = indent(line)
    for above in range(index - 1, max(index - _LONGEST_LIST, -1) if depth else index, -1):
        other = log.lines[above]
        if line.number - other.number != index - above or other.sense.role in (Role.PASSED, Role.NOISE):
            return None
        if not other.sense.is_blank and indent(other) < depth:
            return above
    return None
