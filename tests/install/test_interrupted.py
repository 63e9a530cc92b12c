"""A setup command that is killed at any of its writes leaves nothing that the next one does not clear."""

import itertools
import os
from pathlib import Path

import pytest

from memex import hosts
from memex.install import wiring

SETTINGS = {
    "claude-code": (".claude/settings.json", '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/memex-log"}, "hooks": {}}'),
    "codex": (".codex/config.toml", '[mcp_servers.memex]\ncommand = "memex"'),
    "openclaw": (".openclaw/openclaw.json", "{plugins: {slots: {memory: 'lance'}}}"),
}


def tree(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*") if path.name != "installed.json"}


def killed(act, host, at):
    """Run `act` in a process that dies as its draft number `at` is about to take a file's place."""
    if not (pid := os.fork()):
        try:
            drafts, replace = itertools.count(1), Path.replace
            Path.replace = lambda *paths: os._exit(9) if next(drafts) == at else replace(*paths)
            act(host)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.fixture(params=["claude-code", *(pytest.param(each, marks=pytest.mark.slow) for each in ("codex", "openclaw"))])
def host(request, home):
    name, text = SETTINGS[request.param]
    (home / name).parent.mkdir()
    (home / name).write_text(text)
    (home / ".config/memex").mkdir(parents=True)
    return hosts.get(request.param)


def test_uninstall_clears_a_killed_install(host, home):
    before, at = tree(home), 1
    while killed(wiring.install, host, at):
        wiring.uninstall(host)
        assert tree(home) == before, at
        at += 1
    assert at > 5


def test_the_next_install_finishes_a_killed_one(host, home):
    before, at = tree(home), 1
    wiring.install(host)
    whole = tree(home)
    wiring.uninstall(host)
    while killed(wiring.install, host, at):
        wiring.install(host)
        assert tree(home) == whole, at
        wiring.uninstall(host)
        assert tree(home) == before, at
        at += 1


def test_the_next_uninstall_finishes_a_killed_one(host, home):
    before, at = tree(home), 1
    wiring.install(host)
    while killed(wiring.uninstall, host, at):
        wiring.uninstall(host)
        assert tree(home) == before, at
        wiring.install(host)
        at += 1
    assert at > 1
