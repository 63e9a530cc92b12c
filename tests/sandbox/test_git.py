"""git in the sandbox does all that it would outside, or nothing."""

import os
import shutil
import subprocess

import pytest

from memex.permissions import Rule
from tests.support.programs import git
from tests.support.sandbox import BACKENDS, NOBODY, Box, write

SETTINGS = ".claude/settings.json"
EDIT = f"echo mine >{SETTINGS}; echo mine >app"


@pytest.fixture
def box(project, home):
    """On `main`. The branch `settings` changes a guarded file, `plain` does not, and `remote` is only on origin."""
    write(home / ".gitconfig", "[user]\nname = T\nemail = t@example.com\n[alias]\nco = checkout -q\n")
    script = f"""
        mkdir .claude; echo {{}} >{SETTINGS}; echo 1 >app; git add -f .; git commit -m One
        git checkout -b settings; echo '{{ }}' >{SETTINGS}; echo 2 >app; git commit -am Two
        git checkout -b plain main; echo 3 >app; git commit -am Three; git checkout main
        git clone --bare . ../origin; git -C ../origin branch remote plain
        git remote add origin {project.parent}/origin; git fetch origin
    """
    subprocess.run(["sh", "-ec", script], cwd=project, check=True, capture_output=True)
    return Box(project, BACKENDS[0])


def state(folder):
    asked = ("status --porcelain --branch", "diff HEAD", "stash list --format=%gd", "rev-parse HEAD^{tree}")
    return [git(folder, *question.split()) for question in asked]


def cases(*pairs):
    """The default run takes the first two."""
    return [pytest.param(*pair, marks=[pytest.mark.slow] if number > 1 else []) for number, pair in enumerate(pairs)]


@pytest.mark.parametrize(
    ("before", "command"),
    cases(
        ("", "git checkout settings"),
        (EDIT, "git stash"),
        ("", "git co settings"),
        ("", "cd .claude && git -C .. switch -c new settings"),
        ("git checkout settings", "git checkout -"),
        ("", "git checkout settings -- ."),
        ("", "git restore --source=settings ."),
        ("", "git reset --hard settings"),
        ("", "git merge -m Merge settings"),
        ("", "git rebase settings"),
        ("", "git pull origin settings"),
        ("", "git cherry-pick main..settings"),
        ("git checkout settings", "git revert --no-edit HEAD"),
        ("", "git rm -r ."),
        ("", "git checkout remote"),
        ("", "git checkout -b new origin/plain"),
        ("", "git branch -m renamed"),
        ("git branch remote origin/remote", "git branch -D remote"),
        (EDIT, "git reset --hard"),
        (EDIT, "git checkout ."),
        (f"{EDIT}; git stash", "git stash pop"),
        ("touch new .claude/new", "git clean -fd"),
        ("touch new .claude/new", "git stash -u"),
        ("git rm -r .claude; git commit -m Gone", "git checkout plain"),
    ),
)
def test_a_command_that_would_change_a_guarded_file_changes_nothing(box, before, command):
    subprocess.run(["sh", "-ec", before], check=True, capture_output=True)
    was = state(box.project)
    reply = box.run(command)
    assert reply.exit_code == 1 and "host's own shell" in reply.text
    assert state(box.project) == was


@pytest.mark.parametrize(
    ("before", "command"),
    cases(
        ("", "git checkout plain"),
        (EDIT, "git checkout -- app"),
        ("", "git checkout -b settings-2"),
        ("", "git checkout --no-track -b new origin/plain"),
        ("", "git checkout settings app"),
        ("", "git merge plain"),
        ("", "git pull origin plain"),
        ("", "git rebase plain"),
        ("", "git cherry-pick plain"),
        ("", "git reset settings"),
        ("", "git --version; git -c a.b=c log -1 --format=%s; git branch -a"),
        (EDIT, "git stash push -m note app; git stash list --format=%s"),
        (EDIT, "git commit -qam Mine"),
        (f"{EDIT}; git add -u", "git restore --staged ."),
        ("echo 4 >app; touch new", "git stash -uq && git stash pop -q && git clean -fdx"),
    ),
)
def test_any_other_command_does_what_it_does_outside(box, before, command):
    subprocess.run(["sh", "-ec", before], check=True, capture_output=True)
    twin = shutil.copytree(box.project, box.project.with_name("twin"))
    subprocess.run(["sh", "-ec", f"git status; {command}"], cwd=twin, check=True, capture_output=True)
    reply = box.run(command)
    assert reply.exit_code == 0 and "sandbox" not in reply.text, reply.text
    assert state(box.project) == state(twin)


def test_a_git_that_is_called_by_its_path_and_stops_halfway_is_a_failure(box):
    reply = box.run(f"{shutil.which('git')} checkout settings 2>&1")
    assert reply.exit_code == 1 and "git may have stopped halfway" in reply.text


@pytest.fixture(params=[".env", "keys/**"])
def denying(request, box):
    """The project tracks a path that the host denies. Another user owns it, so root overrides the modes in it."""
    if box.backend != "bubblewrap":
        pytest.skip("only a mount makes git misread a file")
    write(box.project / ".env", "secret")
    write(box.project / "keys/a", "secret")
    git(box.project, "add", "-f", ".")
    git(box.project, "commit", "-m", "Add secrets")
    write(box.project / "app", "mine")
    if os.geteuid() == 0:
        git(box.project, "config", "--global", "safe.directory", "*")
        os.chown(box.project, NOBODY, NOBODY)
    box.permissions = {"reads": (Rule("deny", f"{box.project}/{request.param}"),)}
    return box


@pytest.mark.parametrize(
    ("before", "command"),
    cases(
        ("", "git commit -qam Mine"),
        ("", "git add -A"),
        ("", "git add ."),
        ("", "cd .claude; git add -u"),
        ("", "git commit -m Mine ."),
        ("", "git stash"),
        ("", "git stash push -u -m note"),
        ("", "git reset --hard"),
        ("", "git checkout ."),
        ("", "git rebase --autostash plain"),
    ),
)
def test_a_command_that_would_misread_a_denied_file_changes_nothing(denying, before, command):
    was = state(denying.project)
    reply = denying.run(command)
    assert reply.exit_code == 1 and "not started" in reply.text, reply.text
    assert state(denying.project) == was


@pytest.mark.slow
def test_other_files_can_be_committed_beside_a_denied_one(denying):
    reply = denying.run("git add app && git commit -qm 'Mine . all' && git commit -q --amend -m .")
    assert reply.exit_code == 0, reply.text
    assert git(denying.project, "show", "--format=", "--name-status") == "M\tapp"
