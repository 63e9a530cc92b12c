"""What single tools' output means. A file lists, under each role or part, patterns with an example of each.

A pattern is matched at the start of a line that has lost its colours, timestamp, job prefix and indentation.
A role says what one line is. A part picks names and places out of a report, and its pattern may span several lines.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property, lru_cache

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


class Part(StrEnum):
    """Where rules of one part match the same line, the first wins."""

    TEST = "test"
    """Heads the report of the failed test `name`. It may give the `message` too."""
    TEST_BELOW = "test_below"
    """Names a failed test under its report."""
    TEST_GUESS = "test_guess"
    """Heads a report in a form that other programs print too. It counts only if the output also counts tests."""
    TEST_NAMED = "test_named"
    """Names a failed test away from its report, as a closing list does."""
    TEST_START = "test_start"
    """Says that what follows is printed by the test `name`, which may yet pass."""
    TEST_END = "test_end"
    """Stands after the last line of a report."""
    MESSAGE = "message"
    """Marks the lines of a report that say what went wrong. What it matches is not shown."""
    CAPTURED = "captured"
    """Heads what the test itself printed, up to the end of its report."""
    FOREIGN = "foreign"
    """A path that is not the user's code. It is matched against the path alone."""
    FINDING = "finding"
    """A `message` about a `path` and a `line`, perhaps with a `column`, a `level` and an `id`."""
    FINDING_FILE = "finding_file"
    """Gives the `path`, and perhaps the `line`, of the findings under it."""
    FINDING_ID = "finding_id"
    """A line under a finding that gives its `id` and no more."""
    CHANGE = "change"
    """Heads a plan's change: the `action` on the resource `name`."""
    PLAN = "plan"
    """Opens JSON Lines that hold a plan's changes, and are no service's log."""
    DESTRUCTIVE = "destructive"
    """An action that loses something. It is matched against the action alone."""
    SECTION = "section"
    """Heads the lines of a log up to the next blank one, which are never shown without it."""
    HEADING = "heading"
    """Starts a section of a document."""
    AUTHORITY = "authority"
    """Marks a section of a thread as a maintainer's."""
    DOCUMENT = "document"
    """A command that prints a document. It is matched against each program with its arguments."""
    WORK = "work"
    """A command that prints a list of work, in which even warnings count. It is matched as `document` is."""


_TABLES: list[Role | Part] = [*Role, *Part]
_GROUPS: dict[Role | Part, tuple[str, ...]] = {
    **dict.fromkeys([Part.TEST, Part.TEST_BELOW, Part.TEST_GUESS, Part.TEST_NAMED, Part.TEST_START], ("name",)),
    Part.FINDING: ("message",),
    Part.FINDING_FILE: ("path",),
    Part.FINDING_ID: ("id",),
    Part.CHANGE: ("name", "action"),
}


@dataclass(frozen=True)
class LineRule:
    role: Role | Part
    pattern: str
    example: str


def line_rules(file: RuleFile) -> list[LineRule]:
    if unknown := sorted(file.tables.keys() - {"version", *_TABLES}):
        raise file.error(f"`{unknown[0]}` is not a role or a part; those are {', '.join(_TABLES)}")
    rules = []
    for role in _TABLES:
        for entry in file.entries(role):
            pattern, example = entry.get("pattern"), entry.get("example")
            if not isinstance(pattern, str) or not isinstance(example, str):
                raise file.error(f"each `{role}` rule needs a `pattern` and an `example`, both strings")
            rules.append(LineRule(role, pattern, example))
    return rules


class Roles:
    """Finds a line's role, and the parts of reports. The user's rules win over the built-in ones."""

    def __init__(self, users: tuple[RuleFile, ...], built_in: tuple[RuleFile, ...]) -> None:
        own = [(_checked(rule, file), rule) for file in users for rule in line_rules(file)]
        self._users = [(pattern, rule.role) for pattern, rule in own if isinstance(rule.role, Role)]
        self._rules = [rule for file in built_in for rule in line_rules(file)]
        every = [rule for _, rule in own] + self._rules
        self._patterns = cache(lambda part: [re.compile(rule.pattern, re.M) for rule in every if rule.role is part])

    @cached_property
    def _built_in(self) -> re.Pattern[str]:
        """One expression for all roles is many times quicker than one each."""
        groups = (f"(?P<{role}>{'|'.join(rule.pattern for rule in self._rules if rule.role is role)})" for role in Role)
        return re.compile("|".join(groups))

    def of(self, line: str) -> Role | None:
        for pattern, role in self._users:
            if pattern.match(line):
                return role
        found = self._built_in.match(line)
        return Role(found.lastgroup) if found and found.lastgroup else None

    def match(self, part: Part, text: str, start: int = 0) -> re.Match[str] | None:
        for pattern in self._patterns(part):
            if found := pattern.match(text, start):
                return found
        return None


@lru_cache(maxsize=4)
def roles(files: tuple[RuleFile, ...]) -> Roles:
    built_in = tuple(file for file in files if file.path.parent.parent == BUILT_IN)
    return Roles(tuple(file for file in files if file not in built_in), built_in)


def _checked(rule: LineRule, file: RuleFile) -> re.Pattern[str]:
    try:
        pattern = re.compile(rule.pattern, re.M)
    except re.error as error:
        raise file.error(f"{rule.pattern!r} is not a regular expression ({error})") from None
    if not pattern.match(rule.example.strip()):
        raise file.error(f"{rule.pattern!r} does not match the start of its example")
    if missing := [group for group in _GROUPS.get(rule.role, ()) if group not in pattern.groupindex]:
        raise file.error(f"{rule.pattern!r} needs a group (?P<{missing[0]}>…)")
    return pattern
