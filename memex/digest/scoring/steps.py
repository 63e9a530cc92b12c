"""Dividing a CI job's log into its steps."""

import re
from typing import NamedTuple

from memex.digest.scoring.judge import Line
from memex_rules.output import Role

_LONGEST_ECHO = 600
_OPENING, _CLOSING = 4, 40
_PRINTS = re.compile(r"\b(?:cat|tail|head) ")
_LOG_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,80}\.(?:log|out|err|txt|fail|diffs?)\b")


class Step(NamedTuple):
    lines: range
    echo: range
    """The lines that only repeat its script and settings."""
    verdict: int | None
    """If it failed, or prints the log of one that did: the last line that says so, or else its last line."""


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
    steps = []
    logs: set[str] = set()
    for span in spans:
        verdict = fault if fault in span else _last_verdict(lines, span)
        if verdict is not None:
            near = [*span[:_OPENING], *range(max(span.start, verdict - _CLOSING), verdict + 1)]
            logs.update(name for index in near for name in _LOG_NAME.findall(lines[index].text))
        elif logs and _prints_one_of(logs, lines, span):
            verdict = next((at for at in reversed(span) if _is_output(lines[at])), None)
        steps.append(Step(span, echoes.get(span.start, range(0)), verdict))
    return steps


def _prints_one_of(logs: set[str], lines: list[Line], span: range) -> bool:
    """After "See test-suite.log", the step that prints that file holds the reason."""
    commands = (lines[index].text for index in span[:_OPENING] if _PRINTS.search(lines[index].text))
    return any(logs.intersection(_LOG_NAME.findall(command)) for command in commands)


def _is_output(line: Line) -> bool:
    return line.is_said and line.sense.role is not Role.NOISE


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
