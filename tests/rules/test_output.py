import re

import pytest

from memex.digest import digest
from memex_rules import load_files
from memex_rules.output import Part, line_rules, roles

FILES = tuple(load_files("output"))
RULES = [rule for file in FILES for rule in line_rules(file)]
LOG = "".join(f"tick {n}\n" for n in range(900)).replace("tick 400\n", "ZX-9 spindle drift\n").encode()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example[:40])
def test_each_example_matches_its_rule_and_gets_its_role(rule):
    assert re.match(rule.pattern, rule.example, re.MULTILINE)
    if isinstance(rule.role, Part):
        assert roles(FILES).match(rule.role, rule.example).re.pattern == rule.pattern
    else:
        assert roles(FILES).of(rule.example) is rule.role


@pytest.mark.parametrize(
    "line", ["hello world", "Downloading x failed", "npm ERR! code E404", "-- a comment", "at last"]
)
def test_other_lines_have_no_role(line):
    assert roles(FILES).of(line) is None


def write_rule(home, text):
    folder = home / ".config/memex/rules/output"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))


def test_a_users_rule_changes_what_is_shown(home):
    assert "spindle" in digest(LOG).text
    write_rule(home, "version = 1\n[[noise]]\npattern = '(?i)zx-\\d'\nexample = 'ZX-1 hum'\n")
    assert "spindle" not in digest(LOG).text


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("[[noise]]\npattern = '('\nexample = 'x'", "not a regular expression"),
        ("[[noise]]\npattern = 'a'\nexample = 'b'", "does not match"),
        ("[[noisy]]\npattern = 'a'", "not a role"),
        ("[[noise]]\npattern = 'a'", "needs a `pattern` and an `example`"),
        ("[[test]]\npattern = 'a'\nexample = 'a'", "needs a group (?P<name>"),
        ("version = 99", "version 99"),
    ],
)
def test_a_faulty_rule_is_reported_and_costs_no_output(home, text, fault):
    write_rule(home, text)
    reply = digest(LOG).text
    assert "mine.toml" in reply and fault in reply and "spindle" in reply
