"""Changing a line's role by its neighbours: source under a stack frame, and errors in a block that fails nothing."""

import itertools

from memex.digest.scoring.line_roles import Line, Sense
from memex.digest.scoring.weights import Strength
from memex_rules.output import Role

_LONGEST_ASIDE = 2000
_BANNER = "==="
_ENDINGS = (Role.SUMMARY, Role.VERDICT, Role.OUTCOME)


def reconsider(lines: list[Line]) -> None:
    _spread_library_frames(lines)
    for heading, line in _asides(lines):
        if heading.bare.startswith(_BANNER):
            line.sense = Sense(Role.PASSED)
        elif line.sense.role is not Role.VERDICT:
            line.sense = Sense(None, min(line.sense.strength, Strength.INCIDENTAL), line.sense.word)


def _spread_library_frames(lines: list[Line]) -> None:
    """The source line that a traceback quotes under a frame belongs to that frame."""
    for frame, line in itertools.pairwise(lines):
        quoted = frame.sense.role in (Role.LIBRARY, Role.FRAME) and line.sense.role is None and not line.sense.is_blank
        if quoted and line.indent > frame.indent and not frame.text.endswith((":", "{")):
            line.sense = Sense(frame.sense.role)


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
