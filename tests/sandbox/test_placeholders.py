"""The empty folders that hold the names of absent settings under bubblewrap."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex_sandbox.supervisor import placeholders
from tests.support.programs import MEMEX, git
from tests.support.sandbox import Box, eventually, write


@pytest.fixture
def box(project):
    return Box(project, "bubblewrap")


def test_the_user_can_commit_and_install_during_a_run(box, project):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(box.run, "until [ -e done ]; do sleep 0.02; done", timeout=60)
        eventually((project / ".mcp.json").is_dir)
        git(project, "add", "-A")
        status = git(project, "status", "--porcelain")
        install = subprocess.run([MEMEX, "setup", "install", "--project", "--platform", "claude-code"], check=False)
        write(project / "done")
    assert (status, install.returncode, run.result().text) == ("", 0, "[exit 0; no output]\n")
    assert sorted(os.listdir(project)) == [".claude", ".git", "done"]
    assert (project / ".claude/settings.local.json").is_file()
    assert (project / ".claude").stat().st_mode == (project / ".git").stat().st_mode


def test_overlapping_runs_are_all_guarded_and_leave_nothing(box, project):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(box.run, ["echo {} >.mcp.json; touch .claude/a; echo ran"] * 16))
    assert all("ran\n" in reply.text for reply in replies)
    assert os.listdir(project) == [".git"]


def test_a_placeholder_that_is_in_the_way_is_named(box, project):
    assert ".mcp.json does not exist" in box.run("cat .mcp.json").text
    box.cwd = box.home.parent / "elsewhere"
    assert "the sandbox holds .claude" in box.run(f"git clone {project} .").text
    write(box.cwd / "real")
    assert "sandbox" not in box.run(f"git clone {project} .").text


def test_none_is_left_on_a_file_system_without_modes(project, monkeypatch):
    mkdir = os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, _mode: mkdir(path))
    assert placeholders.hold(str(project / ".mcp.json")) is None
    assert os.listdir(project) == [".git"]


@pytest.mark.parametrize(
    "code",
    [
        "find . -name '*.json' | xargs -n1 python3 -m json.tool",
        "for file in .*.toml; do [ -f $file ] || { echo cannot parse $file; exit 1; }; done",
    ],
)
def test_a_placeholder_that_a_glob_finds_is_named(box, code):
    assert "does not exist: the sandbox holds the name" in box.run(code).text


def test_git_stopped_by_a_guarded_file_is_said_to_be_half_done(box, project):
    write(project / ".claude/settings.json", "{}")
    git(project, "add", "-f", ".")
    git(project, "commit", "-m", "Add settings")
    write(project / ".claude/settings.json", "{ }")
    assert "git stash list" in box.run("git -c user.name=a -c user.email=a@example.com stash").text
