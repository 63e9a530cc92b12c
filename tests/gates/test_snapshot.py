"""The hash of a working tree."""

import os

import pytest

from memex.gates import snapshot
from tests.support.memory import commit, repository, tree
from tests.support.programs import git


def hashed(folder):
    return snapshot.hash_of(snapshot.take(folder))


def same_size_and_time(file):
    before = file.stat()
    file.write_text("b\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def behind(flag):
    return lambda file: (git(file.parent, "update-index", flag, file.name), file.write_text("other\n"))


CHANGES = {
    "edit": same_size_and_time,
    "delete": lambda file: file.unlink(),
    "rename": lambda file: file.rename(file.with_name("b.txt")),
    "mode": lambda file: file.chmod(0o755),
    "untracked": lambda file: file.with_name("line\nbreak é.txt").write_text(""),
    "link": lambda file: file.with_name("link").symlink_to("/nowhere"),
    "assume-unchanged": behind("--assume-unchanged"),
    "skip-worktree": behind("--skip-worktree"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_changes_it_and_staging_does_not(project, change):
    commit(project, "Before", a="a\n")
    before = hashed(project)
    CHANGES[change](project / "a.txt")
    files, after = tree(project), hashed(project)
    assert after != before
    assert tree(project) == files
    git(project, "add", "--all")
    git(project, "commit", "--allow-empty", "-m", "After")
    assert hashed(project) == after


def test_ignored_files_and_new_times_do_not_count(project):
    (project / ".gitignore").write_text("*.log\n")
    commit(project, "Before", a="a\n")
    before = hashed(project)
    (project / "run.log").write_text("x")
    os.utime(project / "a.txt", (1, 1))
    assert hashed(project) == before


@pytest.mark.parametrize("is_submodule", [True, False])
def test_it_sees_inside_a_nested_repository(project, is_submodule):
    commit(inner := repository(project / "inner"), "Inner", a="a\n")
    if is_submodule:
        git(project, "add", "inner")
    before = hashed(project)
    (inner / "a.txt").write_text("changed\n")
    assert hashed(project) != before


def test_a_repositorys_settings_run_nothing(project):
    commit(project, "Before", a="a\n")
    (project / ".gitattributes").write_text("* filter=x\n")
    for key in ("filter.x.clean", "core.fsmonitor"):
        git(project, "config", key, "touch ran")
    same_size_and_time(project / "a.txt")
    hashed(project)
    assert not (project / "ran").exists()


def test_it_works_outside_git_and_does_not_wait_on_a_pipe(home):
    os.mkfifo(home / "pipe")
    before = hashed(home)
    (home / "a.txt").write_text("a")
    assert hashed(home) != before
