"""The shell prefix in the real Claude Code, under other shells, folders and servers than the usual ones."""

import json
import shutil
import sys

import pytest

from tests.support.claude_code import bash, converse
from tests.support.programs import MEMEX, memex, memex_json
from tests.support.scripted import BUILD, BUILD_ERROR

pytestmark = pytest.mark.hosts

ZSH = shutil.which("zsh")


def install(*flags):
    memex("setup", "install", "--platform", "claude-code", *flags)


@pytest.mark.parametrize("shell", [{"SHELL": ZSH}, {"SHELL": "/bin/sh"}, {"CLAUDE_CODE_SHELL": ZSH}], ids=str)
def test_commands_run_in_the_shell_that_they_would_without_memex(project, home, shell):
    (project / "sub").mkdir()
    (project / "build.sh").write_text(BUILD)
    for profile in (".zshrc", ".bashrc"):
        (home / profile).write_text(f"greet() {{ echo from {profile}; }}\n")
    script = [
        bash("cd sub; echo zsh=$ZSH_VERSION bash=$BASH_VERSION $SHELL $SHLVL; greet"),
        bash("pwd; echo err >&2; exit 7"),
        bash("echo before; kill -TERM $$"),
    ]
    without = converse(script, env=shell)
    install()
    with_memex = converse([*script, bash(f"sh {project}/build.sh")], env=shell)
    assert with_memex.shown[:3] == without.shown
    assert BUILD_ERROR in with_memex.shown[3]


def test_other_servers_and_hooks_get_their_arguments_whole(project, home, monkeypatch):
    monkeypatch.setenv("HOME", str(home := home / "Zoë O'Neil"))
    (home / ".claude").mkdir(parents=True)
    (server := home / "other server.py").write_text(
        "import json, sys\n"
        "from mcp.server import MCPServer\n"
        "server = MCPServer('other')\n"
        "@server.tool(structured_output=False)\n"
        "def arguments() -> str:\n"
        "    return json.dumps(sys.argv[1:])\n"
        "server.run()\n"
    )
    odd = ["two words", "postgres://db/x?a=1&b=$c", '{"k": "*"}', "", "it's!"]
    other = {"command": sys.executable, "args": [str(server), *odd], "alwaysLoad": True}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"other": other}}))
    (project / "build.sh").write_text(BUILD)
    install()
    script = [("arguments", {}), ("memex_stats", {}), bash("sh build.sh")]
    talk = converse(script, allow="Bash,mcp__other,mcp__memex")
    assert talk.failed == [False, False, True], talk.shown
    assert json.loads(talk.shown[0]) == odd
    assert BUILD_ERROR in talk.shown[2]


def test_with_a_user_and_a_project_install_all_happens_once_even_for_a_huge_failure(project):
    install()
    install("--project")
    huge = f'seq 4000000 | sed "s/^/compiled module /"; echo "{BUILD_ERROR}"; seq 500000; exit 2'
    talk = converse([bash("seq 9000"), bash(huge)])
    assert talk.context().count("memex is active") == 1
    assert BUILD_ERROR in talk.shown[1]
    assert len(talk.shown[1].encode()) <= 4096
    assert memex_json("stats")["digests"] == 2


def test_uninstalling_does_not_break_the_session_that_is_running(project, home):
    install()
    talk = converse([bash(f"{MEMEX} setup uninstall"), bash("sleep 3; echo still fine"), bash("echo and again")])
    assert talk.shown[1:] == ["still fine", "and again"]
    assert f"{home}/.claude/memex/shell stays" in talk.shown[0]
    assert "memex" not in converse([]).context()
    assert memex_json("doctor")["ok"]
