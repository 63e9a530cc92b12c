"""One entry of a rule file, and whether it matches a call."""

import re
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, get_args

from memex.routing.call import Call, plain_name
from memex.routing.conditions import CHECKS
from memex.routing.triggers import WORD
from memex_rules import RuleFile

Kind = Literal["pass", "hint", "rewrite", "block"]
_ASKS_FOR_HELP = ("--help", "--version", "-version", "-help")


@dataclass(frozen=True)
class Rule:
    """docs/rules.md describes each key."""

    file: Path
    name: str = ""
    commands: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    args: str = ""
    unless_args: str = ""
    operands: str = ""
    unless_operands: str = ""
    limit: tuple[str, ...] = ()
    at_most: int = 500
    check: str = ""
    verdict: Kind = "rewrite"
    advice: str = ""
    narrows: bool = False
    listing: bool = False
    bulk: bool = False
    checks: bool = False
    triggers: tuple[str, ...] = ()
    match: tuple[str, ...] = ()
    no_match: tuple[str, ...] = ()

    def matches(self, call: Call) -> bool:
        if not any(_starts(call, command) for command in self.commands) or _asks_for_help(call):
            return False
        if (self.when and not call.has(*self.when)) or call.has(*self.unless):
            return False
        if any(map(self._bounds, call.values(*self.limit))):
            return False
        if not _fits(call.segment.args, self.args, self.unless_args):
            return False
        if not _fits(call.operands, self.operands, self.unless_operands):
            return False
        return not self.check or CHECKS[self.check](call)

    def _bounds(self, count: str) -> bool:
        """A variable or a missing count is taken to be small."""
        if count.isdecimal():
            return len(count) < 9 and int(count) <= self.at_most
        return not count or count.startswith(("$", "`", "--"))


def _starts(call: Call, command: str) -> bool:
    program, *subcommands = command.split()
    if not fnmatchcase(call.program, plain_name(program)):
        return False
    operands = [word for word in call.operands[:8] if not word.startswith("+")]
    given = [word for word in subcommands if not word.startswith("-")]
    return (
        len(operands) >= len(given)
        and all(map(fnmatchcase, operands, given))
        and all(call.has(word) for word in subcommands if word.startswith("-"))
    )


def _fits(words: tuple[str, ...], wanted: str, unwanted: str) -> bool:
    text = " ".join(words)[:1000]
    return bool(re.search(wanted, text)) and not (unwanted and re.search(unwanted, text))


def _asks_for_help(call: Call) -> bool:
    return any(word in _ASKS_FOR_HELP for word in call.segment.args) or call.segment.args in (("-h",), ("-V",))


def read_rule(entry: dict[str, Any], file: RuleFile) -> Rule:
    """Keys that this release does not know are refused: a misspelt `unless` would widen the rule."""
    where = f"in the rule {entry['name']!r}" if "name" in entry else "in a rule"
    defaults = {field.name: field.default for field in fields(Rule)[1:]}
    values = {}
    for key, value in entry.items():
        if key not in defaults:
            raise file.error(f"{where}, `{key}` is not one of {', '.join(defaults)}")
        if isinstance(defaults[key], tuple):
            items = [value] if isinstance(value, str) else value
            if not isinstance(items, list) or not all(isinstance(item, str) and item.strip() for item in items):
                raise file.error(f"{where}, `{key}` must be a list of strings")
            value = tuple(items)
        elif type(value) is not type(defaults[key]):
            raise file.error(f"{where}, `{key}` must be a value like {str(defaults[key] or 'text').lower()}")
        values[key] = value
    rule = Rule(file.path, **values)
    if not rule.name or not rule.commands:
        raise file.error(f"{where}, `name` and `commands` are needed")
    if rule.verdict not in get_args(Kind):
        raise file.error(f"{where}, `verdict` must be pass, hint, rewrite or block")
    if rule.check and rule.check not in CHECKS:
        raise file.error(f"{where}, `check` must be one of {', '.join(CHECKS)}")
    if not all(map(WORD.fullmatch, rule.triggers)):
        raise file.error(f"{where}, each of `triggers` must be one word of letters, digits and `_`")
    for pattern in filter(None, (rule.args, rule.unless_args, rule.operands, rule.unless_operands)):
        try:
            re.compile(pattern)
        except re.error as error:
            raise file.error(f"{where}, {pattern!r} is not a regular expression: {error}") from None
    return rule
