"""Memory, project installs and approvals on the real Gemini CLI, Copilot CLI and OpenCode."""

import json
import sys

import pytest

from memex import hosts
from tests.support import copilot_cli, gemini_cli, opencode
from tests.support.memory import commit, kept, remember
from tests.support.programs import git, memex
from tests.support.scripted import ref_in

pytestmark = pytest.mark.hosts

DRIVERS = {"gemini-cli": gemini_cli, "copilot-cli": copilot_cli, "opencode": opencode}
COMMIT = "git add -A && git -c user.name=Test -c user.email=test@example.com commit -q -m"
SUMMARY = "<state_snapshot>Work goes on.</state_snapshot>"
LOG = "".join(f"{n} ERROR the disk is full\n" if n == 2500 else f"{n} INFO request served\n" for n in range(3000))
OTHER_SERVER = f"""
from mcp.server import MCPServer
server = MCPServer("other")
server.tool("dump", structured_output=False)(lambda: {LOG!r})
server.run()
"""


@pytest.fixture(params=DRIVERS)
def platform(request, project):
    gemini_cli.configure()
    return request.param


def install(platform, *flags):
    memex("setup", "install", "--platform", platform, *flags)
    return DRIVERS[platform]


def test_memory_is_loaded_recalled_logged_and_carried_over_a_compaction(platform, project, configure):
    commit(project, "Before", a="a\n")
    configure("[memory]\nfacts = 0")
    remember(project, "The staging database is reset every Sunday night.")
    host = install(platform, "--recall", "--instructions")
    prompt = "Why is the staging database empty? Never touch the zebra file."
    work = [
        host.bash(f"echo 'split = str.split' > tokenizer.py && {COMMIT} 'Add the tokenizer'"),
        ("memex_memory", {"action": "handoff", "text": "Next: error recovery."}),
        host.bash("echo the marker is quokka; seq 1000"),
    ]
    first = host.converse(work, prompt=prompt)
    assert "every Sunday" in first.context() and 'action "boot"' in first.context()
    [log] = kept(project, "log")
    assert "Add the tokenizer" in log and "did not report" not in log

    search = ("memex_search", {"queries": ["marker quokka"], "source": "conversation"})
    steps = [*(host.bash(f"sleep 1; echo {number}") for number in range(4)), search]
    later = host.converse(steps, prompt="Go on.", flags=[*host.APPROVE_ALL, *host.RESUME], full_at=0, say=SUMMARY)
    assert "Next: error recovery." in later.context()
    recap = later.context(-1).partition("memex-recap")[2].partition("memex-recap")[0]
    assert "Never touch the zebra file." in recap and "every Sunday" not in recap
    assert "Next: error recovery." in later.context(-1).partition("memex-recap")[2]
    assert "the marker is quokka" in later.shown[-1]


def test_beside_the_users_install_a_projects_runs_once_and_names_no_path(platform, project, home):
    host = install(platform, "--project")
    git(project, "add", "-A")
    assert "memex" in git(project, "ls-files") and str(home.parent) not in git(project, "diff", "--cached")
    (project / "app.log").write_text(LOG)
    steps = [host.read(project / "app.log"), lambda shown: ("memex_read", {"ref": ref_in(shown[0]), "lines": "8-8"})]
    for _ in ("the project's alone", "both"):
        talk = host.converse(steps, flags=[*host.APPROVE_ALL, *host.TRUST])
        assert talk.context().count("memex is active") == 1
        assert "the disk is full" in talk.shown[0] and len(talk.shown[0].encode()) <= 4096
        assert "7 INFO request served" in talk.shown[1]
        install(platform)


def test_another_servers_flood_is_digested_and_the_hosts_fetch_redirected(platform, project, home):
    (script := home / "other.py").write_text(OTHER_SERVER)
    other = {"command": sys.executable, "args": [str(script)]}
    gemini_cli.configure(mcpServers={"other": other})
    opencode.configure(mcp={"other": {"type": "local", "command": [sys.executable, str(script)]}})
    (home / ".copilot").mkdir()
    (home / ".copilot/mcp-config.json").write_text(json.dumps({"mcpServers": {"other": other | {"tools": ["*"]}}}))
    page = "https://docs.example.com/guide"
    # Offline, Copilot CLI has no fetch tool.
    fetches = {
        "gemini-cli": [("web_fetch", {"prompt": f"What is the default time-out in {page}?"})],
        "opencode": [("webfetch", {"url": page, "format": "markdown"})],
    }
    flood, *redirects = install(platform).converse([("dump", {}), *fetches.get(platform, [])]).shown
    assert "the disk is full" in flood and ref_in(flood) and len(flood.encode()) <= 4096
    assert all(f'memex_fetch_and_index with {{"url": "{page}"' in shown for shown in redirects)


def test_only_reading_and_searching_are_pre_approved(platform, project):
    opencode.configure(permission={"*": "ask"})
    steps = [("memex_search", {"queries": ["anything"]}), ("memex_execute", {"code": "touch made"})]
    talk = install(platform).converse(steps, flags=[])
    assert "No match" in talk.shown[0]
    assert not (project / "made").exists()


def test_plan_mode_holds_inside_memex(platform, project):
    host = install(platform)
    talk = host.converse([("memex_execute", {"code": "touch made"})], flags=host.PLAN)
    assert talk.shown and not (project / "made").exists()
    # Gemini CLI does not offer the tool at all.
    assert ("read-only mode" in talk.shown[0]) == (platform != "gemini-cli")


def test_a_rewrite_chosen_by_the_user_gives_a_digest(platform, project, configure):
    configure('[routing]\nmode = "rewrite"\n')
    (project / "app.log").write_text(LOG)
    host = install(platform)
    [shown] = host.converse([host.bash("grep -rn request . missing")]).shown
    # Only a rewrite's digest names the shell's way to read alone.
    assert ref_in(shown) and "memex_read" not in shown and len(shown.encode()) < 4500


def test_an_opencode_subagent_without_memexs_tools_is_not_sent_to_them(project):
    task = ("task", {"subagent_type": "explore", "description": "Look", "prompt": "Look around."})
    talk = install("opencode").converse([task, opencode.bash("seq 12000; sleep 2")])
    assert "memex is active" in talk.context(1) and "Do the task." not in talk.context(1)
    assert not any("memex" in tool for tool in talk.tools[1])
    assert f"memex read {ref_in(talk.shown[1])}" in talk.shown[1] and "memex_read" not in talk.shown[1]


def test_opencodes_rules_are_read_as_opencode_reads_them(project):
    rules = {
        "read": {"secrets/*": "deny", "*.pem": "deny", "secrets/open.txt": "allow"},
        "bash": {"echo *": "deny", "echo fine *": "allow", "ls -?": "deny"},
    }
    opencode.configure(permission=rules)
    (project / "opencode.json").write_text(json.dumps({"permission": {"bash": {"pwd": "deny"}}}))
    names = ["secrets/a/b.txt", "secrets/open.txt", "x/secrets/a.txt", "x/key.pem", "open.txt"]
    for file in (project / name for name in names):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("text\n")
    commands = ["echo no", "echo fine now", "true && echo no", "ls -l", "ls -la", "pwd", "pwd -P"]
    talk = opencode.converse([*(opencode.read(project / name) for name in names), *map(opencode.bash, commands)])
    ours = hosts.permissions("opencode", project, project, "build")
    rulings = [*(ours.read(name) for name in names), *map(ours.command, commands)]
    assert [bool(ruling) for ruling in rulings] == ["has specified a rule" in shown for shown in talk.shown]
    assert sum(map(bool, rulings)) == 6


def test_geminis_policies_are_read_as_gemini_reads_them(project):
    rules = [
        ("run_shell_command", 'commandPrefix = ["echo", "git push"]', "deny", 100),
        ("run_shell_command", 'commandPrefix = "echo fine"', "allow", 200),
        ("run_shell_command", 'commandRegex = "ls -(l|a)\\""', "deny", 100),
        ("read_file", "argsPattern = '\\.pem\"'", "deny", 100),
    ]
    (folder := gemini_cli.configure().with_name("policies")).mkdir()
    table = '[[rule]]\ntoolName = "{}"\n{}\ndecision = "{}"\npriority = {}\n'
    (folder / "mine.toml").write_text("".join(table.format(*rule) for rule in rules))
    names = ["key.pem", "key.pem.txt"]
    for name in names:
        (project / name).write_text("text\n")
    commands = ["echo no", "echo fine now", "true && echo no", "git status", "git push", "ls -l", "ls -la"]
    talk = gemini_cli.converse([*(gemini_cli.read(project / name) for name in names), *map(gemini_cli.bash, commands)])
    ours = hosts.permissions("gemini-cli", project, project)
    rulings = [*(ours.read(name) for name in names), *map(ours.command, commands)]
    assert [bool(ruling) for ruling in rulings] == ["denied by policy" in shown for shown in talk.shown]
    assert sum(map(bool, rulings)) == 5
