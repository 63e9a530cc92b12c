import json
import os

import pytest

from memex import files, paths
from memex.fetch import failed_urls
from memex.session import servers
from tests.support.hooks import answer, before, payload

URL = "https://docs.example.com/api"
CURL = f"curl -s {URL}"


@pytest.fixture
def server(project):
    """This process stands for both the server and the hook, so they share a host."""
    with servers.announced("claude-code", project):
        yield


def decision(sent):
    return answer("pretooluse", sent).get("permissionDecision")


def test_a_plain_fetch_is_blocked_once_with_the_call_to_make(server):
    reply = answer("pretooluse", before(CURL))
    assert reply["permissionDecision"] == "deny"
    assert f'memex_fetch_and_index with {{"url": "{URL}"}}' in reply["permissionDecisionReason"]
    assert answer("pretooluse", before(CURL)) == {}
    assert decision(before(CURL, session_id="another")) == "deny"


def test_the_hosts_fetch_tool_is_blocked_with_its_question(server):
    sent = payload("pre-webfetch", tool_input={"url": URL, "prompt": "What is the limit?"})
    assert '"queries": ["What is the limit?"]' in answer("pretooluse", sent)["permissionDecisionReason"]


def test_nothing_is_blocked_without_a_server(project):
    assert answer("pretooluse", before(CURL)) == {}


@pytest.mark.parametrize("change", [{"owner": os.getpid() + 10**6}, {"platform": "codex"}, {"started": 0}])
def test_another_agents_server_or_a_dead_one_does_not_count(server, change):
    file = paths.data_dir() / f"run/{os.getpid()}.json"
    files.write_atomic(file, json.dumps(json.loads(file.read_text()) | change).encode())
    assert decision(before(CURL)) is None


def test_a_subagent_that_may_lack_the_tool_is_not_blocked(server):
    assert decision(before(CURL, agent_id="a1", agent_type="code-reviewer")) is None
    assert decision(before(CURL, agent_id="a2", agent_type="general-purpose")) == "deny"


def test_a_url_that_memex_failed_on_passes(server):
    failed_urls.note_failure(URL)
    assert decision(before(CURL)) is None


@pytest.mark.parametrize("rules", [{"deny": ["Bash(curl:*)"]}, {"ask": ["Bash(curl:*)"]}, {"deny": ["WebFetch"]}])
def test_a_redirect_never_leads_around_the_users_rules(server, project, rules):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"permissions": rules}))
    assert answer("pretooluse", before(CURL)) == {}


def test_a_rewrite_keeps_the_other_arguments_and_approves_nothing(project, configure):
    configure('[routing]\nmode = "rewrite"')
    reply = answer("pretooluse", payload("pre-bash", tool_input={"command": "grep -r TODO .", "timeout": 5}))
    assert "grep -r TODO ." in reply["updatedInput"]["command"]
    assert reply["updatedInput"]["timeout"] == 5
    assert "permissionDecision" not in reply
    background = payload("pre-bash", tool_input={"command": "grep -r TODO .", "run_in_background": True})
    assert answer("pretooluse", background) == {}


def test_a_hint_comes_once_per_rule_and_conversation(server, project, configure):
    configure('[routing]\nmode = "hint"')
    (project / "app.log").write_text("line\n" * 9000)
    read = payload("pre-read", tool_input={"file_path": str(project / "app.log")})
    calls = [before("grep -r a ."), before("grep -r b ."), before("cargo build"), read, read]
    assert ["additionalContext" in answer("pretooluse", sent) for sent in calls] == [True, False, True, True, False]


def test_a_project_can_switch_hooks_off_but_the_mode_still_reaches_the_server(server, project):
    (project / ".memex.toml").write_text("[hooks]\nenabled = false")
    assert answer("pretooluse", before(CURL)) == {}
    arguments = {"code": "ls"}
    call = payload("pre-bash", tool_name="mcp__memex__memex_execute", tool_input=arguments, permission_mode="plan")
    answer("pretooluse", call)
    answer("pretooluse", call | {"tool_input": {"code": "pwd"}, "permission_mode": "default"})
    assert servers.told("memex_execute", arguments).mode == "plan"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        *((rule, None) for rule in ("mcp__memex", "mcp__memex__*", "mcp__memex__memex_fetch_and_index", "mcp__*")),
        *((rule, "deny") for rule in ("mcp__memex__memex_execute", "mcp__other")),
    ],
)
def test_nothing_is_sent_to_a_tool_that_the_user_denies(server, project, rule, expected):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": [rule]}}))
    assert decision(before(CURL)) == expected
