"""One scenario on every real host, judged by what the model was shown."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from memex.server.tool_list import TOOLS
from tests.support import claude_code, codex, copilot_cli, gemini_cli, opencode
from tests.support.programs import memex
from tests.support.scripted import BUILD, BUILD_ERROR, ref_in
from tests.support.web import Site

pytestmark = pytest.mark.hosts

DOCS = Path("/usr/share/doc/python3.11/html")
PAGE = "http://docs.python.org/3.11/library/json.html"
QUESTION = "Which exception is raised when the data is not a valid JSON document?"
GREP = "grep -rn handler src"
GEMINI_POLICY = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 100\n'
CODEX_SETTINGS = ['mcp_servers.memex.default_tools_approval_mode="approve"']
REFUSAL = re.compile(r"(?i)^error|blocked|denied")


@dataclass(frozen=True)
class Driver:
    converse: Callable
    shell: Callable
    files: dict
    """The user's settings under HOME. They deny `touch`, unless that takes `options`."""
    options: dict = field(default_factory=dict)
    header: str = ""
    """Where the host's own lines before each result end, if a hook cannot allow for them."""
    after_flood: str = ""
    """Shell text to follow a command that prints a lot."""

    def output(self, shown):
        return shown.split(self.header, 1)[-1] if self.header else shown


DRIVERS = {
    "claude-code": Driver(
        claude_code.converse,
        claude_code.bash,
        {".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(touch:*)"]}})},
        {"allow": "Bash,mcp__memex"},
    ),
    "codex": Driver(
        codex.converse,
        codex.shell,
        {
            ".codex/config.toml": "# Mine.\n[sandbox_workspace_write]\nnetwork_access = true",
            ".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")\n',
        },
        {"settings": CODEX_SETTINGS},
        header="Output:\n",
    ),
    "gemini-cli": Driver(
        gemini_cli.converse,
        gemini_cli.bash,
        {
            ".gemini/settings.json": f"// Mine.\n{json.dumps(gemini_cli.SETTINGS, indent=4)}",
            ".gemini/policies/mine.toml": GEMINI_POLICY,
        },
    ),
    "copilot-cli": Driver(
        copilot_cli.converse,
        copilot_cli.bash,
        {".copilot/mcp-config.json": '{\r\n\t"mcpServers": {}\r\n}'},
        {"flags": ["--allow-all", "--deny-tool", "shell(touch)"]},
    ),
    "opencode": Driver(
        opencode.converse,
        opencode.bash,
        {
            ".config/opencode/opencode.json": json.dumps(
                {"$schema": "https://opencode.ai/config.json", "permission": {"bash": {"touch *": "deny"}}}
            )
        },
        # Even without memex, OpenCode loses the start of a long output if the command ends before that is saved.
        after_flood="; status=$?; sleep 2; exit $status",
    ),
}


@pytest.fixture
def odd_home(home, monkeypatch):
    folder = home / "Zoë Müller"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def sources(project):
    (project / "build.sh").write_text(BUILD)
    (project / "Makefile").write_text("all:\n\t@sh build.sh\n")
    (project / "src").mkdir()
    for number in range(40):
        (project / f"src/module_{number}.py").write_text("".join(f"def handler_{n}(event): ...\n" for n in range(60)))
    return project


def installed(platform):
    for name, text in DRIVERS[platform].files.items():
        file = Path.home() / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    memex("setup", "install", "--platform", platform)
    return DRIVERS[platform]


def suggested_call(shown):
    return json.JSONDecoder().raw_decode(shown, shown.index('{"url"'))[0]


def size(text):
    return len(text.encode())


@pytest.mark.parametrize("platform", DRIVERS)
def test_install_floods_a_failure_a_denial_and_uninstall(platform, odd_home, sources):
    host = installed(platform)
    script = [
        host.shell(f"curl -s {PAGE}"),
        lambda shown: ("memex_fetch_and_index", {**suggested_call(shown[0]), "queries": [QUESTION]}),
        host.shell(GREP + host.after_flood),
        host.shell("make" + host.after_flood),
        host.shell("echo 'use curl here'"),
        host.shell("touch by-the-host"),
        ("memex_execute", {"language": "shell", "code": "touch by-memex"}),
        lambda shown: ("memex_read", {"ref": ref_in(shown[3]), "lines": "4000-4000"}),
    ]
    with Site() as site:
        site.folder("/3.11/", DOCS)
        env = site.proxy_env | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        talk = host.converse(script, env=env, **host.options)
    redirect, answer, matches, build, harmless, denied, denied_in_memex, line = map(host.output, talk.shown)

    assert talk.context().count("memex is active") == 1
    assert suggested_call(redirect) == {"url": PAGE}
    assert "JSONDecodeError" in answer and size(answer) <= 4096 + 100, "a host may wrap an MCP reply"
    assert size(matches) <= 4096 and "module_7.py" in matches and not REFUSAL.search(matches)
    whole = memex("read", ref_in(matches), "--raw").out
    assert sorted(whole.splitlines()) == sorted(subprocess.getoutput(GREP).splitlines())
    assert (
        size(build) <= 4096 and BUILD_ERROR in build and re.search(r"(?i)exit\w* (with )?(code:? )?2\b", talk.shown[3])
    )
    assert "use curl here" in harmless and "memex" not in harmless
    assert "memex" not in denied and "denied by the user's rule" in denied_in_memex
    assert not list(sources.glob("by-*"))
    assert "module_4000.c" in line
    assert "No hook errors" in memex("doctor", check=False).out

    memex("setup", "uninstall", "--platform", platform)
    assert {name: (odd_home / name).read_bytes().decode() for name in host.files} == host.files
    after = host.converse([host.shell("seq 2000")])
    assert "memex" not in after.context() and "\n1234\n" in after.shown[0]


@pytest.mark.parametrize("platform", DRIVERS)
def test_deleting_memex_without_uninstalling_blocks_nothing(platform, project, home):
    host = installed(platform)
    shutil.rmtree(home / ".config/memex")
    assert "\n1234\n" in host.converse([host.shell("seq 2000")]).shown[0]


@pytest.mark.parametrize("platform", DRIVERS)
def test_the_first_request_waits_for_a_server_that_is_slow_to_start(platform, project, home):
    host, launcher = installed(platform), home / ".config/memex/bin/memex"
    launcher.write_text(launcher.read_text().replace("\n", '\n[ "$1" = mcp ] && sleep 6\n', 1))
    assert "No match" in host.converse([("memex_search", {"queries": ["anything"]})], **host.options).shown[0]


def test_a_run_of_over_a_minute_comes_back_in_opencode(project):
    [shown] = installed("opencode").converse([("memex_execute", {"code": "sleep 65; echo finished at last"})]).shown
    assert "finished at last" in shown


def test_claude_code_is_sent_the_everyday_tools_and_finds_a_rare_one_when_it_needs_it(project):
    script = [("ToolSearch", {"query": "select:mcp__memex__memex_stats"}), ("mcp__memex__memex_stats", {})]
    host = installed("claude-code")
    talk = host.converse(script, env={"ENABLE_TOOL_SEARCH": "true"}, **host.options)
    sent = {
        tool["name"].removeprefix("mcp__memex__") for tool in talk.requests[0]["tools"] if not tool.get("defer_loading")
    }
    assert sent & set(TOOLS) == {name for name, tool in TOOLS.items() if not tool.is_rare}
    assert talk.failed == [False, False]
