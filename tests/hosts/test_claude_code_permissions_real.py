"""The real Claude Code and memex under the same settings: each forbids and allows what the other does."""

import json

import pytest

from tests.support.claude_code import bash, converse
from tests.support.programs import memex
from tests.support.sandbox import write
from tests.support.web import Site

pytestmark = [pytest.mark.hosts, pytest.mark.parametrize("sandboxed", [False, True], ids=["sandbox-off", "sandbox-on"])]
TOOLS = "Bash,Read,mcp__memex"


def install(home, **settings):
    write(home / ".claude/settings.json", json.dumps(settings))
    memex("setup", "install", "--platform", "claude-code")


def test_credentials_are_closed_in_memex_when_they_are_in_the_host(project, home, sandboxed):
    write(home / "vault.txt", "made-up-phrase")
    write(project / "show.sh", "cat ~/vault.txt; echo pin=$SHOP_PIN")
    listed = {"files": [{"path": "~/vault.txt", "mode": "deny"}], "envVars": [{"name": "SHOP_PIN", "mode": "deny"}]}
    install(home, sandbox={"enabled": sandboxed, "credentials": listed})
    script = [bash("sh show.sh"), ("memex_execute", {"code": "sh show.sh"})]
    for shown in converse(script, allow=TOOLS, env={"SHOP_PIN": "4711"}).shown:
        assert "pin=" in shown
        assert ("made-up-phrase" not in shown, "4711" not in shown) == (sandboxed, sandboxed)


def test_reads_outside_the_working_folders_are_blocked_in_both(project, home, sandboxed):
    outside, added = write(home / "notes.txt", "made-up-phrase"), write(home / "extra/a.txt", "added-text")
    block = {"blockReadsOutsideWorkingDirectories": True, "additionalDirectories": ["~/extra"]}
    install(home, permissions=block, sandbox={"enabled": sandboxed})

    def ways_to_read(file):
        return [
            ("Read", {"file_path": str(file)}),
            bash(f"cat {file}"),
            ("memex_execute", {"code": f"cat {file}"}),
            ("memex_execute", {"language": "python", "code": f"print(open('{file}').read())"}),
            ("memex_execute_file", {"path": str(file), "code": 'echo "$FILE_CONTENT"'}),
        ]

    shown = converse([*ways_to_read(outside), *ways_to_read(added)], allow=TOOLS).shown
    assert ["blockReadsOutside" in text and "made-up-phrase" not in text for text in shown[:5]] == [True] * 5
    assert ["added-text" in text for text in shown[5:]] == [True] * 5, shown[5:]


def test_a_domain_on_the_allow_list_is_fetched(project, home, sandboxed):
    install(home, sandbox={"enabled": sandboxed, "network": {"allowedDomains": ["127.0.0.1"]}})
    with Site() as site:
        site.page("/guide", b"<h1>Guide</h1><p>The answer is made-up-phrase.</p>")
        urls = [site.url("/guide"), site.url("/guide").replace("127.0.0.1", "localhost")]
        listed, other = converse([("memex_fetch_and_index", {"url": url}) for url in urls], allow=TOOLS).shown
    assert "made-up-phrase" in listed
    assert ("needs approval" if sandboxed else "made-up-phrase") in other
