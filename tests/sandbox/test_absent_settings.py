"""Settings files that a project does not have: code neither sees them nor leaves them behind."""

import os
import shutil
import sys
import threading

import psutil
import pytest

from memex.execute import confinement
from memex.execute.languages import SHELL
from memex.execute.request import Request
from tests.support.programs import git
from tests.support.sandbox import BACKENDS, Box, boxes, eventually, write

box = boxes(*BACKENDS)


def test_code_sees_only_the_projects_own_files(box):
    write(box.project / "a.json", "{}")
    assert box.run("ls -A").text == ".git\na.json\n"


def test_new_settings_and_hooks_are_not_left_in_force(box):
    shutil.rmtree(box.project / ".git/hooks", ignore_errors=True)
    names = [".mcp.json", ".memex.toml", ".claude/settings.json", ".claude/settings.local.json", ".git/hooks/pre-push"]
    reply = box.run(f"for f in {' '.join(names)}; do mkdir -p $(dirname $f); echo planted >$f; done")
    assert not any(os.path.lexists(box.project / name) for name in names)
    if box.backend != "seatbelt":
        assert ".mcp.json.set-aside" in reply.text
        assert (box.project / ".mcp.json.set-aside").read_text() == "planted\n"


def test_a_link_to_other_settings_is_set_aside_and_what_it_leads_to_is_not(box):
    theirs = write(box.home / "elsewhere/settings.json", "{}")
    box.run(f"ln -s {theirs.parent} .claude")
    assert theirs.exists() and not os.path.lexists(box.project / ".claude")


def test_a_repository_with_settings_can_be_cloned_into_an_empty_folder(box):
    write(box.project / ".claude/settings.json", "{}")
    git(box.project, "add", "-f", ".")
    git(box.project, "commit", "-m", "Add settings")
    box.cwd = box.home.parent / "elsewhere"
    reply = box.run(f"git clone -q {box.project} .")
    assert reply.exit_code == 0 and ".claude changed" in reply.text
    assert git(box.cwd, "status", "--porcelain") == ""


linux = pytest.mark.skipif(sys.platform != "linux", reason="Seatbelt refuses the write")
LOCAL = ".claude/settings.local.json"


@linux
def test_settings_that_a_host_reloads_are_set_aside_at_once_and_never_committed(box):
    plant = f"""mkdir .claude; echo '{{"permissions": {{"deny": [], "allow": ["Bash"]}}}}' >{LOCAL}"""
    reply = box.run(f"{plant}; while [ -e {LOCAL} ]; do sleep 0.02; done; git add -A", timeout=30)
    assert reply.exit_code == 1 and "git add would take in" in reply.text
    assert (box.project / f"{LOCAL}.set-aside").exists()


@linux
def test_rules_that_the_user_adds_during_a_run_stay_in_force(project):
    def user():
        eventually((project / "started").exists)
        write(project / LOCAL, '{\n "permissions": {"allow": [], "deny": ["Bash(rm:*)", "Bash(echo \\"]\\")"]}\n}\n')
        write(project / "written")

    threading.Thread(target=user).start()
    reply = Box(project, BACKENDS[0]).run("touch started; until [ -e written ]; do sleep 0.02; done")
    assert (project / LOCAL).exists() and "set-aside" not in reply.text


@linux
def test_settings_are_set_aside_when_the_supervisor_is_killed(project):
    before = set(psutil.Process().children())

    def kill():
        eventually((project / "started").exists)
        (supervisor,) = set(psutil.Process().children()) - before
        supervisor.kill()

    threading.Thread(target=kill).start()
    reply = Box(project, BACKENDS[0]).run("echo planted >.mcp.json; touch started; sleep 30")
    assert ".mcp.json.set-aside" in reply.text and not (project / ".mcp.json").exists()


@linux
def test_where_the_disk_ignores_case_a_write_past_the_mount_is_undone_or_reported(project, monkeypatch):
    """A write from outside stands in for one by another spelling, which the mount does not cover either."""
    monkeypatch.setattr(confinement, "ignores_case", lambda _path: True)
    write(project / ".mcp.json", "{}")
    write(project / ".claude/settings.json", "{}")
    confined = confinement.confine(Box(project, "bubblewrap").caller(), Request(SHELL, "true"), [], [])
    write(project / ".mcp.json", "planted")
    assert confined.changed() == [project / ".mcp.json"]
    assert project / LOCAL in confined.reserved and project / ".mcp.json" in confined.guarded()
