import json
import os
import re
import time
from datetime import UTC, datetime

import pytest

from memex import hosts
from memex.hooks.dispatch import handle
from memex.install import drift, receipts, wiring
from tests.support.programs import ROOT

CLAUDE = hosts.get("claude-code")
HOUR = 3600


@pytest.mark.parametrize(("version", "is_newer"), [("2.1.1000", True), (CLAUDE.tested, False), ("2.0.999", False)])
def test_only_a_host_newer_than_the_tested_one_is_named(version, is_newer, home, monkeypatch):
    (home / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'")
    (home / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    assert [(version in each.text, each.warning) for each in drift.newer_than_tested(CLAUDE)] == [
        (True, True)
    ] * is_newer


def test_a_version_in_the_error_of_a_host_that_cannot_start_is_not_the_hosts(home, monkeypatch):
    (home / "claude").write_text("#!/bin/sh\necho 'SyntaxError: bad flag. Node.js v18.19.0' >&2; exit 1")
    (home / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    assert drift.newer_than_tested(CLAUDE) == []


def test_the_tested_versions_are_those_that_the_tests_install_and_the_docs_name():
    installed = dict(
        re.findall(r"(?m)^ +([\w-]+)\) package=.*@([\d.]+) ", (ROOT / "scripts/install-hosts").read_text())
    )
    table = (ROOT / "docs/hosts.md").read_text()
    for host in filter(lambda host: host.tested, map(hosts.get, hosts.IDS)):
        assert installed[host.id] == host.tested
        assert re.search(rf"`{host.id}`.*\| {re.escape(host.tested)} \|", table)


def converse(home, folder, began, ended):
    """Leave a transcript, with its times in seconds from now."""
    when = datetime.fromtimestamp(time.time() + began, UTC).isoformat()
    record = {"type": "user", "message": {"role": "user", "content": "Hello."}, "timestamp": when, "cwd": str(folder)}
    (file := home / f".claude/projects/app/{began}.jsonl").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(record) + "\n")
    os.utime(file, (time.time() + ended,) * 2)


def test_hooks_that_do_not_fire_in_conversations_since_the_install_are_named(home, project):
    wiring.install(CLAUDE)
    os.utime(receipts.file(), (time.time() - HOUR,) * 2)
    converse(home, project, -3 * HOUR, -2 * HOUR)
    assert drift.silent_hooks(CLAUDE, None) == []

    converse(home, project, -600, -300)
    assert "have not fired" in drift.silent_hooks(CLAUDE, None)[0].text
    assert drift.silent_hooks(CLAUDE, home / "another project") == []

    handle(["sessionstart", "--platform", "claude-code"], json.dumps({"cwd": str(project)}).encode(), os.getpid())
    converse(home, project, 1, 2 * HOUR)
    assert drift.silent_hooks(CLAUDE, None) == []

    converse(home, project, 3 * HOUR, 4 * HOUR)
    assert drift.silent_hooks(CLAUDE, None)
