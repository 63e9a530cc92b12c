"""The verdicts on commands that agents really type."""

import json

from memex.routing import Abilities, route
from tests.support.programs import FIXTURES

CASES = [json.loads(line) for line in (FIXTURES / "router-cases.jsonl").read_text().splitlines()]


def test_every_case_gets_an_expected_verdict():
    verdicts = [(case, route(case["command"], Abilities()).verdict) for case in CASES]
    assert [(case["command"], verdict) for case, verdict in verdicts if verdict not in case["expect"]] == []


def test_a_host_that_replaces_output_sees_only_blocks():
    for case in CASES:
        verdict = route(case["command"], Abilities(replace_output=True))
        if verdict.verdict == "block":
            assert "block" in case["expect"]
        else:
            assert (verdict.verdict, verdict.message, verdict.command) == ("pass", "", None)


def test_a_host_that_can_do_neither_gets_a_short_hint_for_each_flood():
    for case in CASES:
        if case["expect"] == ["rewrite"]:
            verdict = route(case["command"], Abilities(change_input=False))
            assert verdict.verdict == "hint"
            assert "memex_" in verdict.message and len(verdict.message) < 130


def test_nothing_is_blocked_when_blocking_is_ruled_out():
    blocked = [case["command"] for case in CASES if case["expect"] == ["block"]]
    assert {route(command, Abilities(), may_block=False).verdict for command in blocked} == {"rewrite"}
