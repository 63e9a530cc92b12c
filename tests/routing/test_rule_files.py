"""Each built-in rule does what its own examples say."""

import pytest

from memex.routing import Abilities, route
from memex.routing.rulebook import KIND, Rulebook
from memex.routing.triggers import WORD
from memex.shell import segments
from memex_rules import load_files

BOOK = Rulebook(load_files(KIND))
RULES = [(table, rule) for table, rules in BOOK.tables.items() for rule in rules]


def fires(table, rule, command):
    if table == "rule":
        return route(command, Abilities()).rule == rule.name
    return any(rule in BOOK.matching(table, BOOK.call(segment)) for segment in segments(command))


@pytest.mark.parametrize(("table", "rule"), RULES, ids=[f"{table}-{rule.name}" for table, rule in RULES])
def test_a_rule_agrees_with_its_examples(table, rule):
    assert rule.match and rule.no_match
    assert [command for command in rule.match if not fires(table, rule, command)] == []
    assert [command for command in rule.no_match if fires(table, rule, command)] == []


def test_no_built_in_rule_hides_another_of_its_name():
    written = sum(len(file.entries(table)) for file in load_files(KIND) for table in BOOK.tables)
    assert written == len(RULES)


@pytest.mark.parametrize("rule", [rule for rule in BOOK.tables["rule"] if rule.triggers and not rule.check])
def test_triggers_given_by_hand_cover_every_command_of_the_rule(rule):
    assert [command for command in rule.commands if set(WORD.findall(command)).isdisjoint(rule.triggers)] == []
