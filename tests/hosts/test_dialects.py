"""Payloads that the real Gemini CLI, Copilot CLI and OpenCode sent, through parse, render and the quick screen."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex import hosts
from memex.hooks import quick, screen
from memex.hooks.dispatch import handle
from memex.hosts.events import EVENTS, Reply
from memex.store import runs
from tests.support.programs import FIXTURES

PLATFORMS = ["gemini-cli", "copilot-cli", "opencode"]
every_host = pytest.mark.parametrize("platform", PLATFORMS)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "command", "todos"]), inner),
    max_leaves=4,
)


def recorded(platform, name, **changes):
    text = (FIXTURES / "payloads" / platform / f"{name}.json").read_text()
    text = text.replace("/home/user/project", str(Path.cwd())).replace("/home/user", str(Path.home()))
    return json.loads(text) | changes


def parsed(platform, event, name, **changes):
    return hosts.get(platform).parse(event, recorded(platform, name, **changes))


def answer(platform, event, payload):
    return json.loads(handle([event, "--platform", platform], json.dumps(payload).encode(), os.getpid()) or "{}")


def replacement(platform, payload):
    """What the model gets in place of the result."""
    reply = answer(platform, "posttooluse", payload)
    if platform == "gemini-cli":
        return Path(reply["hookSpecificOutput"]["tailToolCallRequest"]["args"]["file_path"]).read_text()
    return reply["output"] if platform == "opencode" else reply["modifiedResult"]["textResultForLlm"]


def dismissed(platform, event, payload):
    screen.save(hosts.get(platform))
    return quick.dismisses(quick.load_screen(platform), event, json.dumps(payload, separators=(",", ":")).encode())


@every_host
def test_events_are_read_in_the_hosts_own_words(platform):
    start = parsed(platform, "sessionstart", "start")
    assert (start.reason, start.cwd) == ("startup", Path.cwd())
    assert start.session == parsed(platform, "sessionend", "end").session != ""
    assert "Do the task." in parsed(platform, "userpromptsubmit", "prompt").prompt
    shell, ours = (parsed(platform, "pretooluse", name).call for name in ("pre-shell", "pre-memex"))
    assert (shell.kind, shell.command) == ("shell", "echo hi")
    assert (ours.kind, ours.name, ours.arguments) == ("memex", "memex_search", {"queries": ["x"]})
    edit = parsed(platform, "posttooluse", "post-edit").call
    assert (edit.kind, Path(edit.paths[0]).name) == ("edit", "a.txt")
    failure = parsed(platform, "posttooluse", "post-failure").result
    assert (failure.failed, failure.exit_code, failure.text.strip()) == (True, 3, "no")
    assert not parsed(platform, "posttooluse", "post-shell").result.failed


@pytest.mark.parametrize("platform", ["gemini-cli", "opencode"])
def test_the_list_of_todos_is_read(platform):
    assert parsed(platform, "posttooluse", "post-todo").call.todos == (("", "Fix it", "pending"),)


@every_host
def test_the_screen_dismisses_only_what_needs_no_work(platform, project):
    idle = {"pre-shell": True, "pre-memex": False, "post-shell": True, "post-failure": False, "post-flood": False}
    events = {name: "pretooluse" if name.startswith("pre") else "posttooluse" for name in idle}
    assert {name: dismissed(platform, event, recorded(platform, name)) for name, event in events.items()} == idle


@pytest.mark.parametrize("platform", ["copilot-cli", "opencode"])
def test_output_that_the_host_saved_is_digested_from_its_file(platform, project):
    saved = project / "1-copilot-tool-output-2-a.txt"
    saved.write_text("step went well\n" * 5000 + "fatal: the very end\n")
    original = parsed(platform, "posttooluse", "post-saved").result.file
    sent = json.loads(json.dumps(recorded(platform, "post-saved")).replace(str(original), str(saved)))
    assert not dismissed(platform, "posttooluse", sent)
    assert "the very end" in replacement(platform, sent)


def test_a_command_cannot_name_another_file_as_copilots_saved_output(project):
    (project / "secret").write_text("secret\n" * 5000)
    (project / "1-copilot-tool-output-2.txt").symlink_to(project / "secret")
    for name in ("secret", "1-copilot-tool-output-2.txt"):
        text = f"Output too large to read at once (1 KB). Saved to: {project / name}\n"
        sent = recorded("copilot-cli", "post-shell", toolResult={"textResultForLlm": text})
        assert answer("copilot-cli", "posttooluse", sent) == {}


@pytest.mark.parametrize(
    ("platform", "name", "start", "ending"),
    [
        ("gemini-cli", "post-flood", "<untrusted_context>\nOutput: ", "\n</untrusted_context>"),
        ("copilot-cli", "post-flood", "", "\n<shellId: 1 completed with exit code 0>"),
        ("opencode", "post-timeout", "", "milliseconds.\n</shell_metadata>"),
    ],
)
def test_the_hosts_own_words_stay_around_a_digest_and_out_of_the_log(platform, name, start, ending, project):
    sent = recorded(platform, name)
    if platform == "opencode":
        # What was recorded fits this host's cap, and would stay whole.
        sent["result"]["text"] = "waiting for the lock\n" * 3000 + sent["result"]["text"]
    shown = replacement(platform, sent)
    [run] = runs.every_run()
    assert shown.startswith(start) and shown.endswith(ending) and run.ref in shown
    assert len(shown.encode()) <= 4096
    assert "<" not in run.stdout.read_text()


def test_a_whole_log_is_digested_though_copilot_refused_it_for_its_size(project):
    (project / "big.log").write_text("INFO fine\n" * 9000 + "ERROR the disk is full\n")
    assert "the disk is full" in replacement("copilot-cli", recorded("copilot-cli", "post-read-too-large"))


def test_instructions_that_opencode_adds_to_a_read_survive_its_digest(project):
    (project / "app.log").write_text("INFO fine\n" * 9000)
    sent, reminder = recorded("opencode", "post-read"), "\n\n<system-reminder>\nUse tabs.\n</system-reminder>"
    sent["result"]["text"] += reminder
    assert replacement("opencode", sent).endswith(f"</content>{reminder}")


def test_where_gemini_may_not_read_the_digest_it_comes_as_a_reason(project, home):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text('{"tools": {"exclude": ["read_file"]}}')
    reply = answer("gemini-cli", "posttooluse", recorded("gemini-cli", "post-flood"))
    assert reply["reason"].startswith("The call did run") and "3,000 lines" in reply["reason"]


def test_geminis_fetch_is_redirected_only_for_one_page():
    def call(prompt):
        return parsed("gemini-cli", "pretooluse", "pre-fetch", tool_input={"prompt": prompt}).call

    one = call("What does (https://example.com/a?b=1). say about time-outs?")
    assert one.url == "https://example.com/a?b=1" and "time-outs" in one.question
    assert call("Compare https://example.com/a and https://example.com/b").url == ""


def test_geminis_compression_counts_once_and_only_when_it_happened(project):
    sent = recorded("gemini-cli", "precompress", transcript_path=str(project / "chat.jsonl"))

    def counts(**changes):
        return hosts.get("gemini-cli").parse("precompact", sent | changes) is not None

    def write(id, type, part):
        with open(sent["transcript_path"], "a") as file:
            print(json.dumps({"id": id, "type": type, "content": [part]}), file=file)

    summary = {"text": "<state_snapshot>x</state_snapshot>"}
    assert not counts()
    write("1", "gemini", summary)
    write("2", "user", {"functionResponse": summary})
    assert not counts()
    write("3", "user", summary)
    assert [counts(), counts()] == [True, False]
    assert counts(trigger="manual")
    write("4", "user", summary)
    assert not counts()


def test_the_first_result_after_a_compaction_carries_the_recap(project):
    small = recorded("copilot-cli", "post-shell")
    answer("copilot-cli", "userpromptsubmit", recorded("copilot-cli", "prompt"))
    answer("copilot-cli", "precompact", recorded("copilot-cli", "stop"))
    assert not dismissed("copilot-cli", "posttooluse", small)
    assert "Do the task." in answer("copilot-cli", "posttooluse", small)["additionalContext"]
    assert dismissed("copilot-cli", "posttooluse", small)
    assert answer("copilot-cli", "posttooluse", small) == {}


def test_a_copilot_subagent_works_in_its_parents_session_and_is_not_the_user():
    event = parsed("copilot-cli", "pretooluse", "subagent-pre-shell")
    assert event.session == parsed("copilot-cli", "sessionstart", "start").session and event.may_lack_mcp
    assert parsed("copilot-cli", "userpromptsubmit", "subagent-prompt") is None


@pytest.mark.parametrize("platform", ["copilot-cli", "claude-code", "vscode-copilot"])
def test_what_copilot_sends_to_another_hosts_hooks_is_left_alone(platform, monkeypatch):
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(Path.cwd()))
    assert hosts.get(platform).parse("pretooluse", recorded("copilot-cli", "through-claude-settings")) is None


@every_host
def test_no_reply_approves_a_call(platform):
    event = parsed(platform, "pretooluse", "pre-shell")
    for reply in (Reply(deny="no"), Reply(command="ls"), Reply(context="hint")):
        assert "allow" not in json.dumps(hosts.get(platform).render(event, reply))


@every_host
@settings(max_examples=25)
@given(data=st.data())
def test_a_payload_of_another_shape_never_raises(platform, data):
    sent = recorded(platform, data.draw(st.sampled_from(["post-shell", "post-edit", "pre-memex", "stop"])))
    sent[data.draw(st.sampled_from(sorted(sent)))] = data.draw(ANY_JSON)
    event = hosts.get(platform).parse(data.draw(st.sampled_from(list(EVENTS))), sent)
    assert event is None or isinstance(event.call.command + event.result.text + event.session, str)


@pytest.mark.parametrize(("width", "is_read_back"), [(1900, True), (2100, False)])
def test_a_long_line_reaches_gemini_cli_unbroken(width, is_read_back):
    text = "x" * width
    reply = hosts.get("gemini-cli").render(parsed("gemini-cli", "posttooluse", "post-flood"), Reply(output=text))
    call = reply.get("hookSpecificOutput", {}).get("tailToolCallRequest")
    assert bool(call) == is_read_back
    assert text in (Path(call["args"]["file_path"]).read_text() if call else reply["reason"])


PATCH = "*** Begin Patch\n*** Update File: a.py\n+x\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments", "field", "value"),
    [
        ("apply_patch", PATCH, "paths", ("a.py",)),
        ("apply_patch", json.dumps(PATCH), "paths", ("a.py",)),
        ("docker-compose", {"command": "logs"}, "command", ""),
        ("view", {"path": "a.log", "view_range": []}, "ranged", False),
    ],
)
def test_copilots_arguments_are_read_by_its_own_meanings(tool, arguments, field, value):
    call = hosts.get("copilot-cli").parse("pretooluse", {"toolName": tool, "toolArgs": arguments}).call
    assert getattr(call, field) == value


def test_a_to_do_of_vs_code_is_known_by_its_title():
    todo = {"title": "Fix the parser", "description": "It drops the last field.", "status": "in-progress"}
    payload = {"hook_event_name": "PostToolUse", "tool_name": "manage_todo_list", "tool_input": {"todoList": [todo]}}
    assert hosts.get("vscode-copilot").parse("posttooluse", payload).call.todos == (
        ("", "Fix the parser", "in-progress"),
    )
