"""Settings files that a project does not have: code neither sees them nor leaves them behind."""

import os
import shutil

from tests.support.programs import git
from tests.support.sandbox import BACKENDS, boxes, write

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
