"""memex's own git calls run nothing that settings or the environment name."""

import os

import pytest

from memex.memory import bank_commands, remembering
from tests.support.memory import at, bank_of, commit, end, found, kept, remember, repository, start, tree
from tests.support.programs import git

PROGRAMS = (
    "core.fsmonitor",
    "core.pager",
    "diff.external",
    "diff.trap.textconv",
    "diff.trap.command",
    "filter.trap.clean",
    "filter.trap.smudge",
    "filter.a=b.process",
    "gpg.program",
)
HOOKS = ("pre-commit", "commit-msg", "post-commit", "post-index-change", "reference-transaction", "pre-auto-gc")


@pytest.fixture
def trap(home):
    """A program that leaves the file `sprung` if it is run."""
    program = home / "trap"
    program.write_text(f"#!/bin/sh\necho $0 $* >> {home}/sprung\nexit 1\n")
    program.chmod(0o755)
    return program


def arm(folder, trap):
    for setting in PROGRAMS:
        git(folder, "config", setting, trap)
    for setting in ("commit.gpgSign", "log.showSignature", "filter.trap.required"):
        git(folder, "config", setting, "true")
    for name in ("hooks", "info"):
        (folder / ".git" / name).mkdir(exist_ok=True)
    for hook in HOOKS:
        (folder / ".git/hooks" / hook).symlink_to(trap)
    (folder / ".git/info/attributes").write_text("* filter=trap diff=trap\nb.txt filter=a=b\n")


def test_the_users_repository_runs_nothing_and_is_not_written(project, home, trap):
    commit(project, "First", a="one", b="one")
    start(project)
    commit(project, "Second", c="one")
    arm(project, trap)
    for name in ("a.txt", "b.txt"):
        (project / name).write_text("two")
    os.utime(project / "c.txt", (1, 1))
    before = tree(project)
    end(project)
    assert not (home / "sprung").exists()
    assert tree(project) == before
    assert all(part in kept(project, "log")[0] for part in ("Second", "a.txt", "b.txt"))
    with pytest.raises(AssertionError):
        git(project, "add", "a.txt")
    assert (home / "sprung").exists()


def test_a_bank_runs_nothing(project, home, trap):
    first = remember(project, "The first fact.")
    arm(bank_of(project).path, trap)
    remember(project, "The second fact.")
    remembering.forget(at(project), first.id, erase=True)
    assert bank_commands.status(at(project))["banks"][0]["uncommitted"] == 0
    assert not (home / "sprung").exists()


def test_commits_need_no_identity_and_ignore_the_users_signing_and_ignores(project, home, trap):
    (home / "ignore").write_text("*.md\n")
    settings = f"[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = {trap}\n"
    (home / ".gitconfig").write_text(f"{settings}[core]\nexcludesFile = {home}/ignore\n")
    note = remember(project, "A fact.")
    assert note.path in git(bank_of(project).path, "ls-tree", "-r", "HEAD")
    assert not (home / "sprung").exists()


def test_inherited_git_variables_are_ignored(project, home, monkeypatch):
    other = repository(home / "other")
    before = tree(other)
    with monkeypatch.context() as inherited:
        inherited.setenv("GIT_DIR", str(other / ".git"))
        inherited.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
        inherited.setenv("GIT_WORK_TREE", str(other))
        start(project)
        (project / "new.txt").touch()
        end(project)
    assert tree(other) == before
    assert "new.txt" in kept(project, "log")[0]
    assert git(bank_of(project).path, "rev-list", "--count", "HEAD") == "1"


def test_notes_work_with_no_git_and_are_committed_once_it_is_there(project, monkeypatch):
    with monkeypatch.context() as without:
        without.setenv("PATH", "/nowhere")
        remember(project, "Deploys go out on Tuesday.")
        remembering.forget(at(project), remember(project, "Deploys are manual.").id, erase=True)
        assert found(project, "deploys") == ["Deploys go out on Tuesday."]
        assert "Tuesday" in start(project)
    assert bank_commands.flush(at(project)) == [bank_of(project).name]
    assert "Tuesday" in git(bank_of(project).path, "log", "-p")
