"""Rewrites and permission rules, as the real Claude Code treats them."""

import json
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from memex import hosts
from memex.routing import Abilities, route
from memex.routing.rewrite import digest_stage
from tests.support.claude_code import bash, converse
from tests.support.programs import MEMEX, memex

pytestmark = pytest.mark.hosts

# By its path, because the host replaces `grep` with one of its own that lists files in another order.
GREP = f"{shutil.which('grep')} -rn --include='*.py' 'def __init__' {sysconfig.get_path('stdlib')}"
CLAUDE = Abilities(fresh_shell=True)


@pytest.fixture
def rewriting(project, configure):
    configure('[routing]\nmode = "rewrite"\n')
    memex("setup", "install", "--platform", "claude-code")


def set_rules(project, **rules):
    (project / ".claude").mkdir(exist_ok=True)
    (project / ".claude/settings.json").write_text(json.dumps({"permissions": rules}))


def ref_in(text):
    found = re.search(r"memex read (\w+)", text)
    assert found, text
    return found[1]


def test_a_recursive_grep_arrives_small_with_its_status_and_reads_back_exactly(rewriting):
    # The host cannot replace the output of a command that fails, so only a rewrite explains those digests.
    commands = [GREP, f"{GREP} missing", f"{GREP} | sort; exit 3"]
    talk = converse([bash(command) for command in commands])
    assert talk.failed == [False, True, True]
    assert "Exit code 2" in talk.shown[1] and "Exit code 3" in talk.shown[2]
    for command, shown in zip(commands, talk.shown, strict=True):
        whole = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        assert len(shown.encode()) <= 4096 and len(whole) > 50_000
        assert memex("read", ref_in(shown), "--raw").stdout == whole


def test_the_folder_lasts_to_the_next_call(rewriting, project):
    (project / "a/b").mkdir(parents=True)
    talk = converse([bash(f"cd a && {GREP}"), bash(f"cd b && {GREP} | sort"), bash("pwd")])
    assert ref_in(talk.shown[0]) and ref_in(talk.shown[1])
    assert talk.shown[2].strip() == str(project / "a/b")


def test_deny_and_ask_rules_catch_the_original_inside_every_form(project):
    """The rewrites are sent as they are, without the hook, which would have left these commands alone."""
    (project / "Makefile").write_text("denied asked free:\n\ttouch $@.ran\n")
    set_rules(project, deny=["Bash(make denied:*)"], ask=["Bash(make asked:*)"])
    shapes = ["make {}", "cd . && make {} | sort", "set -e; make {} | sort", "cat Makefile | cat; make {}"]
    commands = [shape.format(target) for target in ("denied", "asked", "free") for shape in shapes]
    talk = converse([bash(route(command, CLAUDE, program=MEMEX).command) for command in commands])
    assert talk.failed == [True] * 8 + [False] * 4
    assert [file.name for file in project.glob("*.ran")] == ["free.ran"]


def test_deny_and_ask_rules_hold_with_the_hook_installed(rewriting, project):
    (project / "Makefile").write_text("denied asked:\n\ttouch $@.ran\n")
    set_rules(project, deny=["Bash(make denied:*)"], ask=["Bash(make asked:*)"])
    assert converse([bash("make denied"), bash("make asked")]).failed == [True, True]
    assert list(project.glob("*.ran")) == []


def test_two_fixed_rules_keep_a_narrow_allow_rule_working_and_approve_nothing_else(project):
    (project / "Makefile").write_text("allowed other:\n\ttouch $@.ran\n")
    steps = [bash(route(f"make {target}", CLAUDE, program=MEMEX).command) for target in ("allowed", "other")]
    assert converse(steps, allow="Bash(make allowed:*)").failed == [True, True]
    allow = f"Bash(make allowed:*),Bash(set -o pipefail),Bash({digest_stage(MEMEX)}:*)"
    assert converse(steps, allow=allow).failed == [False, True]
    assert [file.name for file in project.glob("*.ran")] == ["allowed.ran"]


def test_memex_reads_path_rules_as_the_host_does(project, home):
    set_rules(
        project,
        deny=["Read(./.env)", "Read(*.pem)", "Read(/top/*)", "Read(secrets/**)", "Read(a/b.txt)", "Read(~/private/**)"],
    )
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": ["Read(/mine/**)"]}}))
    names = ".env x/.env .env.example x/k.pem top/a x/top/a secrets/a x/secrets/a a/b.txt x/a/b.txt mine/a open.txt"
    files = [*(project / name for name in names.split()), home / "private/a", home / ".claude/mine/a"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("text\n")
    talk = converse([("Read", {"file_path": str(file)}) for file in files])
    rules = hosts.permissions("claude-code", project, Path.cwd(), "default")
    assert {file: bool(rules.read(file)) for file in files} == dict(zip(files, talk.failed, strict=True))
