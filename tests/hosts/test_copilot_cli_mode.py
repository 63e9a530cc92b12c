import json
from datetime import UTC, datetime, timedelta

from memex import hosts
from memex.hosts.copilot_cli import places

COPILOT = hosts.get("copilot-cli")


def say(prompt):
    COPILOT.parse("userpromptsubmit", {"sessionId": "s1", "prompt": prompt})


def log(mode, seconds_from_now):
    at = (datetime.now(UTC) + timedelta(seconds=seconds_from_now)).isoformat()
    places.transcript("s1").parent.mkdir(parents=True, exist_ok=True)
    places.transcript("s1").write_text(json.dumps({"timestamp": at, "data": {"newMode": mode}}, separators=",:") + "\n")


def mode():
    return COPILOT.parse("pretooluse", {"sessionId": "s1", "toolName": "memex-memex_execute", "toolArgs": {}}).mode


def test_plan_mode_holds_before_the_sessions_log_says_so():
    say("[[PLAN]] Look around.")
    assert mode() == "plan"
    log("interactive", -60)
    assert mode() == "plan"
    log("interactive", 60)
    assert mode() == "interactive", "the plan was approved"
    say("Go ahead.")
    log("interactive", -60)
    assert mode() == "interactive"
