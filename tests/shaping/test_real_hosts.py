"""Shorter replies in the real Claude Code and Codex, judged by what the model was shown."""

import json
import shlex
import sys

import pytest

from tests.support import claude_code, codex
from tests.support.claude_code import bash, converse
from tests.support.hosts import model_server, program
from tests.support.programs import memex, memex_json
from tests.support.scripted import BUILD, BUILD_ERROR, ref_in

pytestmark = pytest.mark.hosts

PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider --disable-plugin-autoload"
NAMES = ("tax", "fee", "tip")
SOURCE = "".join(f"def unused_{n}(order):\n    return order.total * {n}\n\n\n" for n in range(40))
SOURCE += "".join(f"def {name}():\n    return 'wrong {name}'\n\n\n" for name in NAMES)
TESTS = "import shop\n" + "".join(f"\n\ndef test_{name}():\n    assert shop.{name}() == 'right'\n" for name in NAMES)
COMPACT = "echo the context is full"
BOTH_WAYS = pytest.mark.parametrize("sandbox", [False, True], ids=["unconfined", "sandboxed"])


@pytest.fixture
def shop(project):
    (project / "test_shop.py").write_text(TESTS)
    (file := project / "shop.py").write_text(SOURCE)
    return file


def set_up(home, *, sandbox):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps({"sandbox": {"enabled": sandbox}}))


def install(platform="claude-code"):
    memex("setup", "install", "--platform", platform)


@pytest.fixture
def compacting(monkeypatch):
    """The model reports a full context with the step `COMPACT`, and writes the summary that the host then asks for."""

    def serve(answer):
        def answer_or_summarise(path, request):
            if request.get("stream") and "<summary>" in json.dumps(request["messages"]):
                summary = {"type": "text_delta", "text": "<summary>Work was done.</summary>"}
                return claude_code.event_stream(claude_code._message(request, {"type": "text", "text": ""}, summary))
            reply = answer(path, request)
            is_full = reply and COMPACT in reply[1]
            return (reply[0], reply[1].replace('"input_tokens": 1', '"input_tokens": 990000')) if is_full else reply

        return model_server(answer_or_summarise)

    monkeypatch.setattr(claude_code, "model_server", serve)


@BOTH_WAYS
def test_an_edit_and_test_loop_says_what_changed_and_starts_afresh_after_a_compaction(shop, home, compacting, sandbox):
    set_up(home, sandbox=sandbox)
    install()
    read = ("Read", {"file_path": str(shop)})

    def fix(name):
        return "Edit", {"file_path": str(shop), "old_string": f"'wrong {name}'", "new_string": "'right'"}

    script = [
        read,
        bash(PYTEST),
        fix("tax"),
        bash(PYTEST),
        read,
        bash(COMPACT),
        bash(PYTEST),
        read,
        read,
        read,
        fix("fee"),
    ]
    talk = converse(script, allow="Bash,Read,Edit")
    whole, first, _, second, reread = talk.shown[:5]
    assert "unused_20" in whole and "wrong fee" in first
    assert "1 fixed (test_shop.py::test_tax); 0 new; 2 remain (as before: test_shop.py::test_fee" in second
    assert "def test_fee" not in second
    assert "162\t    return 'right'" in reread
    assert "unused_20" not in reread
    assert "Work was done" in talk.context(-1)
    *_, afresh, whole_again, short, repeated, edited = [
        claude_code._text(block["content"])
        for block in claude_code._blocks(talk.requests[-1])
        if block["type"] == "tool_result"
    ]
    assert "def test_fee" in afresh and "since the last run" not in afresh
    assert "unused_20" in whole_again and "unused_20" not in short and "unused_20" in repeated
    assert "updated successfully" in edited
    assert shop.read_text() == SOURCE.replace("'wrong tax'", "'right'").replace("'wrong fee'", "'right'")


def test_a_subagent_is_not_referred_to_what_its_parent_saw_and_no_marker_is_written(shop):
    install()
    steps = [("Read", {"file_path": str(shop)}), bash(PYTEST)]
    task = ("Agent", {"description": "look", "prompt": "Look around.", "run_in_background": False})
    talk = converse([*steps, task, *steps], allow="Bash,Read,Agent")
    own = [turn for turn in range(len(talk.requests)) if "Do the task." not in talk.context(turn)]
    assert "unused_20" in talk.context(own[-1]) and "wrong fee" in talk.context(own[-1])
    assert "repeat the call" not in talk.context(own[-1])

    def write_back(shown):
        return "Write", {"file_path": str(shop), "content": shown[1].partition("\t")[2]}

    talk = converse([steps[0], steps[0], write_back], allow="Read,Write")
    assert "Not written" in talk.shown[2]
    assert shop.read_text() == SOURCE


def test_in_the_hosts_sandbox_a_failing_build_is_digested_and_the_data_folder_stays_closed(project, home, data):
    set_up(home, sandbox=True)
    install()
    (project / "build.sh").write_text(BUILD)
    script = [
        bash("sh build.sh"),
        lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "5001-5001"}),
        bash(f"touch {data}/probe; ls $TMPDIR"),
    ]
    talk = converse(script)
    assert BUILD_ERROR in talk.shown[0] and len(talk.shown[0]) <= 4096
    assert talk.shown[1].strip() == BUILD_ERROR
    assert "Read-only file system" in talk.shown[2]
    assert ref_in(talk.shown[0]) not in talk.shown[2]
    assert memex_json("stats")["digests"] == 1


@BOTH_WAYS
def test_looking_at_processes_and_signalling_them_is_as_without_memex(project, home, monkeypatch, sandbox):
    (apart := home / "apart").write_text(
        f'#!/bin/sh\nexec unshare --pid --fork --mount-proc {shlex.quote(program("claude-code", "claude"))} "$@"\n'
    )
    apart.chmod(0o755)
    monkeypatch.setattr(claude_code, "program", lambda *_: str(apart))
    script = [
        bash("pgrep -f no-such-server >/dev/null; echo found=$?"),
        bash("trap 'trap \"\" TERM; kill 0' EXIT; echo done"),
        bash("trap 'kill 0' EXIT; echo done"),
    ]
    if not sandbox:
        script += [
            bash("pkill -f no-such-server; echo killed=$?"),
            bash("trap '' TERM; kill -- -$$; echo group=$?"),
        ]
    set_up(home, sandbox=sandbox)
    without = converse(script)
    install()
    with_memex = converse(script)
    assert (with_memex.shown, with_memex.failed) == (without.shown, without.failed)
    assert sandbox or with_memex.shown == ["found=1", "done", "Exit code 144\ndone", "killed=1", "group=0"]


def test_in_codex_a_rewrite_tidies_refers_back_and_says_what_changed(shop, home):
    (home / ".codex").mkdir()
    install("codex")
    view = codex.shell("sed -n 1,200p shop.py")
    fix = codex.shell("sed -i 's/wrong tax/right/' shop.py")
    script = [
        view,
        codex.shell(PYTEST),
        fix,
        codex.shell(PYTEST),
        view,
        view,
        codex.shell("grep -rn order . | head -80"),
    ]
    whole, _, _, second, short, repeated, matches = codex.converse(script).shown
    assert "unused_20" in whole and "unused_20" in repeated
    assert "unused_20" not in short and "return 'right'" in short
    assert "1 fixed (test_shop.py::test_tax)" in second
    assert "./shop.py\n 1:def unused_0" in matches


@pytest.mark.parametrize("flags", [(), ("--project",)], ids=["user", "project"])
@pytest.mark.parametrize(
    "settings",
    [
        {"sandbox": {"enabled": True, "filesystem": {"denyRead": ["~/"]}}},
        {"sandbox": {"enabled": True}, "permissions": {"blockReadsOutsideWorkingDirectories": True}},
    ],
    ids=["denied", "blocked"],
)
def test_commands_run_where_the_hosts_sandbox_hides_the_home_folder(project, home, settings, flags):
    set_up(home, sandbox=True)
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    memex("setup", "install", "--platform", "claude-code", *flags)
    assert converse([bash("echo fine"), bash("echo wrong; exit 3")]).shown == ["fine", "Exit code 3\nwrong"]
