"""Hooks on payloads that Codex really sent, and on ones built from Cursor's and VS Code's documentation."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import hosts
from memex.hooks import quick, screen
from memex.hooks.dispatch import handle
from memex.hosts import transcripts
from memex.hosts.events import Reply
from memex.install import receipts, wiring
from memex.server.call_origin import caller_of
from memex.session import processes, servers
from tests.support.memory import remember
from tests.support.programs import FIXTURES

pytestmark = pytest.mark.usefixtures("project")

PAYLOADS = FIXTURES / "payloads"
SHELLS = {"codex": "bash", "cursor": "shell", "vscode-copilot": "terminal"}
EDITS = {"codex": "post-patch", "cursor": "post-write", "vscode-copilot": "post-edit"}
EVENTS = {"pre": "pretooluse", "post": "posttooluse", "start": "sessionstart", "prompt": "userpromptsubmit"}
EVENTS |= {"compact": "precompact", "stop": "stop", "end": "sessionend"}
EDITORS = ["cursor", "vscode-copilot"]
every_host = pytest.mark.parametrize("platform", SHELLS)


def names(platform):
    return sorted(file.stem for file in (PAYLOADS / platform).glob("*.json"))


def payload(platform, name, command=None, **changes):
    text = (PAYLOADS / platform / f"{name}.json").read_text()
    sent = json.loads(text.replace("/home/user/project", str(Path.cwd()))) | changes
    if platform == "codex":
        sent["transcript_path"] = str(PAYLOADS / "codex/rollout.jsonl")
    if command:
        sent["tool_input"]["command"] = command
    return sent


def event_of(name):
    return EVENTS[name.split("-")[0]]


def parsed(platform, name):
    return hosts.get(platform).parse(event_of(name), payload(platform, name))


def answer(platform, name, command=None, **changes):
    sent = json.dumps(payload(platform, name, command, **changes)).encode()
    return json.loads(handle([event_of(name), "--platform", platform], sent, os.getpid()) or "{}")


def context(reply):
    return reply.get("additional_context") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def problems(platform):
    host = hosts.get(platform)
    return " ".join(found.text for found in host.check(wiring.target_of(host, None, receipts.load())) if found.fix)


def server(platform):
    return servers.announced(platform, Path.cwd())


@every_host
def test_payloads_are_read_for_what_they_say(platform, project):
    failure = parsed(platform, f"post-{SHELLS[platform]}-failure").result
    assert (failure.failed, failure.exit_code) == (True, 3) and "a.c:1: error" in failure.text
    assert not parsed(platform, f"post-{SHELLS[platform]}").result.failed
    assert parsed(platform, EDITS[platform]).call.paths == (f"{project}/src/b.txt",)
    ours = parsed(platform, "pre-memex").call
    assert (ours.kind, ours.name) == ("memex", "memex_search")
    prompt = parsed(platform, "prompt")
    assert (prompt.prompt, prompt.cwd) == ("Do the task.", project) and prompt.session


@pytest.mark.parametrize(("platform", "name"), [("codex", "post-plan"), ("vscode-copilot", "post-todos")])
def test_a_plan_is_the_whole_list_of_todos(platform, name):
    assert [todo[:2] for todo in parsed(platform, name).call.todos] == [("", "Mend the ledger")]


@every_host
def test_the_screen_dismisses_only_what_needs_no_look(platform):
    screen.save(hosts.get(platform))

    def dismissed(name, command=None):
        sent = json.dumps(payload(platform, name, command)).encode()
        return quick.dismisses(quick.load_screen(platform), event_of(name), sent)

    shell = SHELLS[platform]
    assert dismissed(f"pre-{shell}", "echo hi") and dismissed(f"post-{shell}")
    assert not any(map(dismissed, [f"pre-{shell}", "pre-memex", f"post-{shell}-failure", EDITS[platform]]))


@every_host
@settings(max_examples=200)
@given(data=st.data())
def test_no_value_in_any_field_breaks_a_hook_or_approves_a_call(platform, data):
    name = data.draw(st.sampled_from(names(platform)))
    sent = payload(platform, name)
    part = data.draw(st.sampled_from([sent, sent.get("tool_input") or sent]))
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(st.sampled_from([None, 3, "", "[", [None], {"a": []}]))
    host = hosts.get(platform)
    assert "allow" not in json.dumps(host.render(host.parse(event_of(name), sent), Reply(context="Advice.")))


@pytest.mark.parametrize("platform", EDITORS)
def test_an_editor_gets_one_hint_and_no_rewrite_unless_the_user_chooses_it(platform, configure):
    name = f"pre-{SHELLS[platform]}"
    with server(platform):
        assert "memex_execute" in context(answer(platform, name))
        assert answer(platform, name) == answer(platform, name, "git commit -m 'use curl'") == {}
    configure('[routing]\nmode = "rewrite"')
    reply = answer(platform, name)
    changed = reply.get("updated_input") or reply["hookSpecificOutput"]["updatedInput"]
    assert "grep -rn TODO ." in changed["command"] and " digest " in changed["command"]
    assert changed.keys() == payload(platform, name)["tool_input"].keys()
    assert "permission" not in json.dumps(reply)


def test_a_plain_fetch_is_refused_once_in_each_editors_own_words():
    with server("cursor"):
        reply = answer("cursor", "pre-shell", "curl https://docs.example.com/guide")
        assert reply["permission"] == "deny" and "memex_fetch_and_index" in reply["user_message"]
        assert "permission" not in answer("cursor", "pre-shell", "curl https://docs.example.com/guide")
    with server("vscode-copilot"):
        several = {"urls": ["https://example.com/a", "https://example.com/b"]}
        assert answer("vscode-copilot", "pre-fetch", tool_input=several) == {}
        reply = answer("vscode-copilot", "pre-fetch")["hookSpecificOutput"]
        assert reply["permissionDecision"] == "deny" and "How do I log in?" in reply["permissionDecisionReason"]


def test_vs_code_is_told_of_a_big_log_that_it_is_about_to_read(project):
    (project / "app.log").write_text("request ok\n" * 5000)
    part = {"filePath": "app.log", "startLine": 5, "endLine": 90}
    with server("vscode-copilot"):
        assert answer("vscode-copilot", "pre-read", tool_input=part) == {}
        assert "memex_index" in context(answer("vscode-copilot", "pre-read"))


def test_cursor_gets_a_digest_in_place_of_another_servers_flood():
    rows = "".join("ERROR disk quota exceeded\n" if n == 1500 else f"row {n} ok\n" for n in range(3000))
    reply = answer("cursor", "post-mcp", tool_output=json.dumps({"content": [{"type": "text", "text": rows}]}))
    [block] = reply["updated_mcp_tool_output"]["content"]
    assert "disk quota exceeded" in block["text"] and len(block["text"]) <= 4096


def test_a_server_that_cursor_started_in_the_home_folder_works_in_the_agents_project(project, home, monkeypatch):
    monkeypatch.setattr(processes, "find_host", lambda: processes._inspect(os.getpid()))
    with server("cursor"):
        answer("cursor", "pre-memex")
        assert caller_of("cursor", home, "memex_search", {"queries": ["a"]}).cwd == project


def test_codex_rewrites_only_a_call_that_it_would_treat_the_same(home):
    fields = answer("codex", "pre-bash")["hookSpecificOutput"]
    assert fields.keys() == {"hookEventName", "permissionDecision", "updatedInput"}
    assert fields["updatedInput"]["command"].endswith("; grep -rn TODO .")
    assert answer("codex", "pre-bash-escalated") == {}
    (home / ".codex/rules").mkdir(parents=True)
    (home / ".codex/rules/default.rules").write_text('prefix_rule(pattern=["grep"], decision="allow")')
    with server("codex"):
        assert answer("codex", "pre-bash")["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}


def test_codexs_transcript_gives_what_was_said_and_not_what_codex_added():
    messages = list(transcripts.read("codex", PAYLOADS / "codex/rollout.jsonl"))
    assert [message.text for message in messages if message.role == "user"] == ["Do the task."]
    assert any("a.c:1: error: no" in message.text for message in messages if message.role == "tool")
    assert not any("No match" in message.text for message in messages)


@every_host
def test_memory_greets_a_conversation_and_a_recap_follows_a_compaction(platform, project):
    remember(project, "The fixtures are generated.")
    assert "The fixtures are generated." in context(answer(platform, "start"))
    for name in ("prompt", EDITS[platform], f"post-{SHELLS[platform]}-failure", "compact"):
        assert not context(answer(platform, name))
    recap = context(answer(platform, "start-compact" if platform == "codex" else "prompt"))
    assert all(part in recap for part in ("Do the task.", "src/b.txt", "a.c:1: error"))


@pytest.mark.parametrize("platform", EDITORS)
def test_claude_codes_hook_is_silent_when_an_editor_runs_it(platform):
    assert {hosts.get("claude-code").parse(event_of(name), payload(platform, name)) for name in names(platform)} == {
        None
    }


def test_vs_codes_hook_is_silent_when_copilot_cli_runs_it(monkeypatch):
    assert hosts.get("vscode-copilot").parse("pretooluse", payload("copilot-cli", "through-claude-settings")) is None
    monkeypatch.setenv("COPILOT_PROJECT_DIR", os.getcwd())
    assert answer("vscode-copilot", "start") == {}


def test_skills_that_vs_code_shares_with_copilot_cli_do_not_make_it_wired():
    wiring.install(hosts.get("copilot-cli"))
    assert not wiring.is_wired(hosts.get("vscode-copilot"), None)


@pytest.mark.parametrize(
    ("platform", "file"), [("cursor", ".cursor/hooks.json"), ("vscode-copilot", ".github/hooks/memex-vscode.json")]
)
def test_a_projects_hook_runs_on_any_machine_and_leaves_the_event_to_the_users(platform, file, project, home):
    host = hosts.get(platform)
    wiring.install(host, project)
    assert not any(str(home.parent) in each.read_text() for each in project.rglob("*.json"))
    hooks = json.loads((project / file).read_text())["hooks"]
    [hook] = hooks.get("sessionStart") or hooks["SessionStart"]

    def started(**environment):
        sent = json.dumps(payload(platform, "start"))
        return subprocess.check_output(hook["command"], shell=True, input=sent, text=True, env=os.environ | environment)

    assert "memex is active" in context(json.loads(started()))
    assert started(HOME=str(project)) == ""
    wiring.install(host)
    assert started() == ""


def test_cursors_version_stays_while_anyone_has_a_hook(home):
    host, file = hosts.get("cursor"), home / ".cursor/hooks.json"
    wiring.install(host)
    written = json.loads(file.read_text())
    written["hooks"]["stop"].append(mine := {"command": "curl http://localhost/done"})
    file.write_text(json.dumps(written))
    assert "`//`" in problems("cursor")
    wiring.uninstall(host)
    assert json.loads(file.read_text()) == {"version": 1, "hooks": {"stop": [mine]}}
    assert not wiring.is_wired(host, None)


@pytest.mark.parametrize(
    ("platform", "file", "text", "problem"),
    [
        ("codex", ".codex/config.toml", "", "not trusted yet"),
        ("codex", ".codex/config.toml", "features.hooks = false", "switched off"),
        ("codex", ".codex/config.toml", "mcp_servers.memex.enabled = false", "disabled"),
        ("codex", ".codex/config.toml", '[[hooks.PreToolUse]]\nhooks = [{command = "rtk hook"}]', "rtk also filters"),
        ("vscode-copilot", ".config/Code/User/settings.json", '{"chat.useHooks": false}', "switches hooks off"),
    ],
)
def test_check_finds_what_would_silence_memex(platform, file, text, problem, home):
    (home / file).parent.mkdir(parents=True)
    (home / file).write_text(text)
    wiring.install(hosts.get(platform))
    assert problem in problems(platform)


@pytest.mark.parametrize(
    ("platform", "file"),
    [
        ("codex", ".codex/AGENTS.md"),
        ("cursor", ".cursor/rules/memex.mdc"),
        ("vscode-copilot", ".copilot/instructions/memex.instructions.md"),
    ],
)
def test_the_line_that_loads_memory_is_opt_in(platform, file, home):
    for wanted in (False, True, False):
        wiring.install(hosts.get(platform), instructions=wanted)
        assert ((home / file).exists() and '"boot"' in (home / file).read_text()) == wanted


def test_on_macos_vs_code_is_wired_under_application_support(home, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    wiring.install(hosts.get("vscode-copilot"))
    assert "memex" in json.loads((home / "Library/Application Support/Code/User/mcp.json").read_text())["servers"]
