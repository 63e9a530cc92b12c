"""Dividing a CI job's log into its steps."""

from typing import NamedTuple

from memex.digest.scoring.line_roles import Line
from memex_rules.output import Role

_LONGEST_ECHO = 600


class Step(NamedTuple):
    lines: range
    echo: range
    """The lines that only repeat its script and settings."""
    verdict: int | None
    """If it failed: the last line that says so, or else its last line."""


def steps_of(lines: list[Line]) -> list[Step]:
    """Output without markers is one step. Marks the lines that turn out to start one."""
    echoes = {
        at: echo for at, line in enumerate(lines) if line.sense.role is Role.SCRIPT and (echo := _echo(lines, at))
    }
    for start in echoes:
        lines[start].starts_step = True
    fault = _before_cleanup(lines)
    starts = sorted({0, *(index for index, line in enumerate(lines) if line.starts_step)})
    spans = map(range, starts, [*starts[1:], len(lines)])
    return [
        Step(span, echoes.get(span.start, range(0)), fault if fault in span else _last_verdict(lines, span))
        for span in spans
    ]


def _before_cleanup(lines: list[Line]) -> int:
    """The last line of the step that failed, in a job that says so only at its end; otherwise -1."""
    roles = [line.sense.role for line in lines]
    if Role.OUTCOME not in roles:
        return -1
    for line in lines:
        line.starts_step |= line.sense.role in (Role.PROMPT, Role.CLEANUP)
    end = min(roles.index(role) for role in (Role.CLEANUP, Role.OUTCOME) if role in roles)
    return next((index for index in reversed(range(end)) if lines[index].is_said), -1)


def _echo(lines: list[Line], start: int) -> range | None:
    """A script can open a group of its own with the same words, but that holds real output and no settings."""
    has_settings = False
    for index in range(start + 1, min(start + _LONGEST_ECHO, len(lines))):
        role = lines[index].sense.role
        is_after_gap = lines[index].number - lines[start].number != index - start
        if role in (Role.OUTPUT, Role.SCRIPT) or is_after_gap:
            return range(start, index) if has_settings or index == start + 1 else None
        has_settings |= role is Role.SETTING
    return None


def _last_verdict(lines: list[Line], span: range) -> int | None:
    return next((index for index in reversed(span) if lines[index].sense.role is Role.VERDICT), None)
