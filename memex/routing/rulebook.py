"""All the command rules, the user's and the built-in ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from memex import paths
from memex.errors import ConfigError
from memex.routing.call import Call, plain_name, read_call
from memex.routing.conditions import files
from memex.routing.rule import Rule, read_rule
from memex.routing.triggers import command_triggers, whole_words
from memex.shell import Segment
from memex.text.encoding import read_text
from memex_rules import RuleError, RuleFile, load_files

KIND = "commands"
TABLES = ("rule", "filter", "view", "endless")


class Rulebook:
    def __init__(self, rule_files: Sequence[RuleFile]) -> None:
        self.tables: dict[str, list[Rule]] = {table: [] for table in TABLES}
        self._valued: dict[str, set[str]] = defaultdict(set)
        self._bulk: list[str] = []
        self._candidates: dict[tuple[str, str], list[Rule]] = {}
        for file in rule_files:
            self._add(file)
        self.triggers = self._triggers()

    def call(self, segment: Segment) -> Call:
        return read_call(segment, self._valued.get(plain_name(segment.program), ()))

    def matching(self, table: str, call: Call) -> Iterator[Rule]:
        for rule in self._candidates.get((table, call.program)) or self._candidates.get((table, "*"), []):
            if rule.matches(call) and (not rule.bulk or any(map(self.is_bulk, files(call)))):
                yield rule

    def first(self, table: str, call: Call) -> Rule | None:
        return next(self.matching(table, call), None)

    def is_bulk(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return any(fnmatchcase(path if "/" in pattern else name, pattern) for pattern in self._bulk)

    def _add(self, file: RuleFile) -> None:
        for table, rules in self.tables.items():
            earlier = {rule.name for rule in rules}
            for rule in (read_rule(entry, file) for entry in file.entries(table)):
                if rule.name not in earlier:
                    rules.append(rule)
                    self._index(table, rule)
        valued, bulk = file.tables.get("valued", {}), file.tables.get("bulk", [])
        if not isinstance(valued, dict) or not all(isinstance(options, str) for options in valued.values()):
            raise file.error('[valued] must hold lines such as tool = "-o --output"')
        if not isinstance(bulk, list) or not all(isinstance(pattern, str) for pattern in bulk):
            raise file.error("`bulk` must be a list of file name patterns")
        if not all(map(whole_words, bulk)):
            raise file.error('each pattern in `bulk` needs a whole word, as "*.log" has')
        for programs, options in valued.items():
            for program in programs.split():
                self._valued[program].update(options.split())
        self._bulk += bulk

    def _index(self, table: str, rule: Rule) -> None:
        """A rule with a wildcard in a program's name is a candidate for every program."""
        anywhere = self._candidates.setdefault((table, "*"), [])
        programs = {plain_name(command.split()[0]) for command in rule.commands}
        if any(re.search(r"[*?[]", program) for program in programs):
            programs = {program for its_table, program in self._candidates if its_table == table}
        for program in programs:
            self._candidates.setdefault((table, program), list(anywhere)).append(rule)

    def _triggers(self) -> dict[str, set[str]]:
        programs_by_word: dict[str, set[str]] = defaultdict(set)
        bulk = {word for name in self._bulk for word in whole_words(name)[:1]}
        for rule in self.tables["rule"]:
            for command in () if rule.verdict == "pass" else rule.commands:
                words = bulk if rule.bulk else set(rule.triggers) or command_triggers(command)
                if not words and not rule.bulk:
                    raise ConfigError(f"{rule.file}: the rule {rule.name!r} names no whole word. Give it `triggers`.")
                programs = set() if rule.triggers else command_triggers(command.split()[0])
                for word in words:
                    programs_by_word[word] |= programs or {word}
        return dict(programs_by_word)


def load_rulebook() -> Rulebook:
    try:
        return _compiled(tuple(load_files(KIND, paths.config_dir() / "rules", read_text)))
    except RuleError as error:
        raise ConfigError(str(error)) from None


@lru_cache(maxsize=2)
def _compiled(rule_files: tuple[RuleFile, ...]) -> Rulebook:
    return Rulebook(rule_files)


def trigger_programs(*, with_views: bool = False) -> dict[str, set[str]]:
    """For each trigger word, the words of which one must stand beside it: `build` counts only with `cargo` or such."""
    book = load_rulebook()
    viewers = {command.split()[0] for rule in book.tables["view"] for command in rule.commands} if with_views else ()
    return book.triggers | {program: {program} for program in viewers}
