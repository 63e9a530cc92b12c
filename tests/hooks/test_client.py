"""The hook as a process: it fails open, and its shortcuts never change the answer."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.client import serving
from memex import hosts, paths
from memex.hooks import quick, screen
from memex.hosts.events import EVENTS
from memex.install import launcher
from memex.routing.rulebook import load_rulebook
from memex.session import faults
from tests.support.hooks import after, answer, before, failure, payload
from tests.support.programs import FIXTURES, MEMEX, memex

CURL = "curl -s https://docs.example.com/api"
BAD = {
    "empty": b"",
    "cut short": b'{"tool_name": "Bash", "tool_inp',
    "not an object": b"[1]",
    "binary": bytes(range(256)),
    "deep": b"[" * 200_000,
    "wrong types": b'{"tool_name": 1, "tool_input": [], "cwd": {}, "tool_response": 2, "prompt": [], "session_id": 3}',
    "missing folder": b'{"cwd": "/no/such\\u0000/folder", "tool_name": "Bash", "tool_input": {"command": "make"}}',
}


def hook(event, sent, *flags, **env):
    """Run it as the launcher does. Returns its reply, and the modules that it loaded."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-X", "importtime", launcher.START, "hook", event, *flags],
        input=sent if isinstance(sent, bytes) else json.dumps(sent).encode(),
        capture_output=True,
        env=os.environ | env,
        timeout=60,
    )
    assert done.returncode == 0
    return json.loads(done.stdout or "{}"), {
        line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()
    }


@pytest.mark.parametrize("raw", BAD.values(), ids=BAD)
def test_a_bad_payload_is_no_fault_on_any_host_or_event(project, raw):
    from memex.hooks.dispatch import handle

    for platform in hosts.IDS:
        for event in EVENTS:
            assert isinstance(json.loads(handle([event, "--platform", platform], raw, os.getpid()) or "{}"), dict)
    assert hook("pretooluse", raw)[0] == {}
    assert faults.recent() == []


def test_a_huge_payload_and_an_unknown_event_end_quietly(project, configure):
    configure("[hooks]\npayload_limit = 1000000")
    screen.save(hosts.get("claude-code"))
    assert hook("posttooluse", after("./run", "line\n" * 400_000))[0] == {}
    done = memex("hook", "nonsense", stdin="{}")
    assert done.out == ""
    assert "pretooluse" in done.err


def test_an_unusable_home_and_broken_settings_end_quietly(project, configure):
    assert hook("posttooluse", after("./run", "line\n" * 4000), MEMEX_HOME="/proc/nowhere")[0] == {}
    assert "memex is active" in str(hook("sessionstart", payload("start"), MEMEX_HOME="/proc/nowhere")[0])
    configure("[digest")
    assert hook("posttooluse", after("./run", "line\n" * 4000))[0] == {}
    assert "config.toml" in faults.recent()[-1].message


def test_memex_disable_makes_it_a_no_op(project, data):
    assert hook("sessionstart", payload("start"), MEMEX_DISABLE="1")[0] == {}
    assert not data.exists()


def test_an_ordinary_call_loads_nothing_but_the_shortcuts(project):
    hook("pretooluse", before("echo first"))
    for event, sent in (("pretooluse", before("echo hi")), ("posttooluse", after("make", "done")), ("stop", {"a": 1})):
        _, loaded = hook(event, sent)
        assert "memex.hooks.quick" in loaded
        assert loaded.isdisjoint({"json", "re", "pathlib", "site", "memex.config"})


@pytest.mark.parametrize("platform", hosts.IDS)
def test_a_sessions_start_loads_no_router_or_heavy_library(project, platform):
    _, loaded = hook("sessionstart", payload("start"), "--platform", platform)
    assert "memex.hooks.dispatch" in loaded
    assert loaded.isdisjoint({"memex.routing", "memex.permissions", "memex.index", "click", "rich", "yaml"})


def test_the_screen_dismisses_only_what_a_full_look_would_pass(project, configure):
    configure('[routing]\nmode = "rewrite"')
    screen.save(hosts.get("claude-code"))
    saved = quick.load_screen("claude-code")
    calls = [before(json.loads(line)["command"]) for line in (FIXTURES / "router-cases.jsonl").read_text().splitlines()]
    dismissed = [sent for sent in calls if quick.dismisses(saved, "pretooluse", json.dumps(sent).encode())]
    assert dismissed
    assert [sent for sent in dismissed if answer("pretooluse", sent)] == []


def test_a_rules_word_without_its_program_is_dismissed(project):
    screen.save(hosts.get("claude-code"))
    saved = quick.load_screen("claude-code")

    def dismissed(command):
        return quick.dismisses(saved, "pretooluse", json.dumps(before(command)).encode())

    assert all(map(dismissed, ["mkdir -p out", "git commit -m 'install the list'", "git push", "touch a.out"]))
    examples = [example for rule in load_rulebook().tables["rule"] if rule.verdict != "pass" for example in rule.match]
    assert list(filter(dismissed, examples)) == []


def test_the_screen_looks_at_a_command_that_may_have_fixed_a_failure(project):
    screen.save(hosts.get("claude-code"))
    saved, passing = quick.load_screen("claude-code"), json.dumps(after("pytest", "3 passed")).encode()
    assert quick.dismisses(saved, "posttooluse", passing)
    assert not quick.dismisses(saved, "posttooluse", json.dumps(failure("pytest", "Exit code 1")).encode())
    answer("posttooluse", failure("pytest", "Exit code 1"))
    assert not quick.dismisses(saved, "posttooluse", passing)


def test_changed_settings_and_rules_void_the_screen(project, configure, home):
    for change in (
        lambda: configure("[digest]\nthreshold = 500"),
        lambda: (home / ".config/memex/rules/commands").mkdir(parents=True),
    ):
        screen.save(hosts.get("claude-code"))
        assert quick.load_screen("claude-code")
        change()
        assert quick.load_screen("claude-code") is None


@pytest.mark.parametrize("linked", ["rules", "rules/commands", "rules/commands/own.toml"])
def test_an_edit_to_rules_that_are_linked_in_voids_the_screen(project, home, linked):
    (rules := home / "dotfiles/rules/commands/own.toml").parent.mkdir(parents=True)
    rules.write_text("")
    (link := home / ".config/memex" / linked).parent.mkdir(parents=True)
    link.symlink_to(home / "dotfiles" / linked)
    screen.save(hosts.get("claude-code"))
    assert quick.load_screen("claude-code")
    rules.write_text('[[rule]]\nname = "acme"\ncommands = ["acme dump"]')
    assert quick.load_screen("claude-code") is None


def test_a_projects_lower_threshold_is_not_dismissed(project):
    (project / ".memex.toml").write_text("[digest]\nthreshold = 1000\nbudget = 500")
    screen.save(hosts.get("claude-code"))
    assert "updatedToolOutput" in str(hook("posttooluse", after("./run", "line\n" * 600))[0])


@pytest.mark.parametrize("env", [{"MEMEX_HOME": "~/m"}, {"XDG_DATA_HOME": "/x"}, {"XDG_DATA_HOME": "relative"}, {}])
def test_the_shortcuts_find_the_same_data_folder(monkeypatch, env):
    monkeypatch.delenv("MEMEX_HOME")
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert Path(quick.run_dir()) == paths.data_dir() / "run"


def test_a_running_server_does_the_work_unless_it_is_stuck_or_different(project, data, monkeypatch):
    monkeypatch.setenv("MEMEX_HOME", str(data / ("too long for a socket address " * 4)))
    screen.save(hosts.get("claude-code"))

    def blocked_by_server(session, **env):
        reply, loaded = hook("pretooluse", before(CURL, session_id=session), **env)
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
        return "memex.hooks.dispatch" not in loaded

    with serving([MEMEX, "mcp", "--platform", "claude-code"]) as client:
        [address] = paths.data_dir().glob("run/*.sock")
        assert address.stat().st_mode & 0o777 == 0o600
        assert any(blocked_by_server(f"attempt {n}", PNPM_HOME="/opt/pnpm") for n in range(20))
        assert not blocked_by_server("other settings", CLAUDE_CONFIG_DIR=str(project))
        client.process.send_signal(signal.SIGSTOP)
        try:
            assert not blocked_by_server("stuck")
        finally:
            client.process.send_signal(signal.SIGCONT)


def test_a_server_that_greets_and_then_stalls_is_given_up_on(project):
    screen.save(hosts.get("claude-code"))
    with socket.socket(socket.AF_UNIX) as server, ThreadPoolExecutor() as pool:
        server.bind(quick.address("1.sock"))
        server.listen()
        asked = pool.submit(hook, "posttooluse", after("make", "compiling a module\n" * 4000))
        with server.accept()[0] as link:
            with suppress(BrokenPipeError):
                link.sendall(f"{quick.identity()}\n".encode())
            assert "updatedToolOutput" in asked.result()[0]["hookSpecificOutput"]
    assert quick.GREETING_SECONDS + quick.REPLY_SECONDS < 2


def test_the_event_may_follow_the_platform_and_its_absence_blocks_nothing(project):
    assert "memex is active" in memex("hook", "--platform", "claude-code", "subagentstart", stdin="{}").out
    done = memex("hook")
    assert (done.out, "pretooluse" in done.err) == ("", True)


def test_only_the_user_can_switch_their_stop_gates_off(project, configure):
    def is_held(session):
        sent = {"cwd": str(project), "session_id": session, "last_assistant_message": "I am blocked, so I give up."}
        return hook("stop", sent)[0].get("decision") == "block"

    (project / ".memex.toml").write_text("[hooks]\nenabled = false")
    configure("[gates]\nblocked = true")
    assert is_held("one")
    configure("[gates]\nblocked = true\n[hooks]\nenabled = false")
    assert not is_held("two")


def test_a_hook_leaves_no_journal_for_the_next_one_to_read(project, data):
    hook("posttooluse", payload("post-read", tool_name="Edit", tool_input={"file_path": "a.py"}, tool_response={}))
    assert (data / "session/analytics.db").exists()
    assert list(data.rglob("*-wal")) == []
