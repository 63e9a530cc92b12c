"""What single tools' lines mean. A file lists, under each role, patterns with an example of each.

A pattern is matched at the start of a line that has lost its colours, timestamp, job prefix and indentation.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from memex_rules.files import BUILT_IN, RuleFile


class Role(StrEnum):
    """Where built-in rules of two roles match a line, the earlier role wins."""

    BOUNDARY = "boundary"
    """An unseen marker: a step starts, and the next line names it."""
    STEP = "step"
    """Starts and names a step."""
    SCRIPT = "script"
    """Starts and names a step, if the echo of its script follows: up to an `output` line, with a `setting` in it."""
    SETTING = "setting"
    OUTPUT = "output"
    MARKER = "marker"
    """Is meant for the CI service, and never shown."""
    PROMPT = "prompt"
    """Echoes a command. It starts a step in a job that has an `outcome`."""
    CLEANUP = "cleanup"
    """Starts the steps that run even after a failure."""
    OUTCOME = "outcome"
    """Says at the very end that the job failed, which it did in the last step before the cleanup."""
    VERDICT = "verdict"
    """Says that the current step failed."""
    RETRY = "retry"
    """Says that a command failed and is run again."""
    TITLE = "title"
    """Names the whole job."""
    ASIDE = "aside"
    """Heads a block whose errors fail nothing: indented lines, comments, or all up to the next `===` banner."""
    NOISE = "noise"
    PASSED = "passed"
    LIBRARY = "library"
    """A stack frame outside the user's code."""
    SUMMARY = "summary"
    FAILURE = "failure"
    FRAME = "frame"
    DETAIL = "detail"
    """Explains a failure: a place, or an expected and an actual value."""


@dataclass(frozen=True)
class LineRule:
    role: Role
    pattern: str
    example: str


def line_rules(file: RuleFile) -> list[LineRule]:
    if unknown := sorted(file.tables.keys() - {"version", *Role}):
        raise file.error(f"`{unknown[0]}` is not a role; the roles are {', '.join(Role)}")
    rules = []
    for role in Role:
        for entry in file.entries(role):
            pattern, example = entry.get("pattern"), entry.get("example")
            if not isinstance(pattern, str) or not isinstance(example, str):
                raise file.error(f"each `{role}` rule needs a `pattern` and an `example`, both strings")
            rules.append(LineRule(role, pattern, example))
    return rules


class Roles:
    """Finds a line's role. The user's rules win over the built-in ones."""

    def __init__(self, users: tuple[RuleFile, ...], built_in: tuple[RuleFile, ...]) -> None:
        self._users = [(_checked(rule, file), rule.role) for file in users for rule in line_rules(file)]
        rules = [rule for file in built_in for rule in line_rules(file)]
        # One expression for all of them is many times quicker than one each.
        groups = (f"(?P<{role}>{'|'.join(rule.pattern for rule in rules if rule.role is role)})" for role in Role)
        self._built_in = re.compile("|".join(groups))
        self._by_group: dict[str | None, Role] = {role.value: role for role in Role}

    def of(self, line: str) -> Role | None:
        for pattern, role in self._users:
            if pattern.match(line):
                return role
        found = self._built_in.match(line)
        return self._by_group[found.lastgroup] if found else None


@lru_cache(maxsize=4)
def roles(files: tuple[RuleFile, ...]) -> Roles:
    built_in = tuple(file for file in files if file.path.parent.parent == BUILT_IN)
    return Roles(tuple(file for file in files if file not in built_in), built_in)


def _checked(rule: LineRule, file: RuleFile) -> re.Pattern[str]:
    try:
        pattern = re.compile(rule.pattern)
    except re.error as error:
        raise file.error(f"{rule.pattern!r} is not a regular expression ({error})") from None
    if not pattern.match(rule.example.strip()):
        raise file.error(f"{rule.pattern!r} does not match the start of its example")
    return pattern
