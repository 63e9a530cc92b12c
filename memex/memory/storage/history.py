"""A bank's git repository: committing to it, and mending it after a kill or a power cut.

The Markdown files are the memory and git only records them, so anything under `.git` may be rebuilt.
Callers hold the bank's lock, which keeps every other memex process out of the repository.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from memex.memory.storage.git import Git, GitError

SHA1, SHA256 = "sha1", "sha256"
_LOCK_SECONDS = 2.0
# Both names are ones that a bank's .gitignore leaves out.
_NEW, _OLD = ".git-new.tmp", ".git-old.tmp"


def commit(git: Git, message: str, aside: Path) -> bool:
    """Commit all that changed, and say whether anything had. A history that is beyond mending moves into `aside`."""
    if not (git.root / ".git").exists():
        _replace(git) if (git.root / _OLD).exists() else init(git)
    shutil.rmtree(git.root / _OLD, ignore_errors=True)
    shutil.rmtree(git.root / _NEW, ignore_errors=True)
    try:
        return _commit(git, message)
    except GitError as error:
        # Neither a missing git nor another user's repository is damage.
        if not error.said or (git.root / ".git").stat().st_uid != os.geteuid():
            raise
    _mend(git, aside)
    return _commit(git, message)


def init(git: Git, hash_format: str = SHA1) -> None:
    """Start a repository. It is SHA-1 whatever the user's default, since most remotes take nothing else."""
    git.run("init", "--quiet", "--template=", environment={"GIT_DEFAULT_HASH": hash_format})
    git.run("symbolic-ref", "HEAD", "refs/heads/main")


def format_of(commit_id: str) -> str:
    return SHA256 if len(commit_id) == 64 else SHA1


def convert(git: Git, hash_format: str) -> None:
    """Write the same history in another hash format. Two machines that convert it get the same commits."""
    exported = git.run("fast-export", "--signed-tags=strip", "--reencode=yes", "--branches", "--tags")
    new = _new_repository(git, hash_format)
    new.run("fast-import", "--quiet", stdin=exported)
    new.run("symbolic-ref", "HEAD", git.text("symbolic-ref", "HEAD"))
    new.run("read-tree", "HEAD")
    _replace(git)


def locks(git: Git) -> list[Path]:
    return [*git.root.glob(".git/*.lock"), *git.root.glob(".git/refs/**/*.lock")]


def clear_locks(git: Git) -> None:
    """Remove the locks that a killed git left, after giving a live one a moment to finish."""
    deadline = time.monotonic() + _LOCK_SECONDS
    for lock in locks(git):
        with suppress(FileNotFoundError):
            while abs(time.time() - lock.stat().st_mtime) < _LOCK_SECONDS and time.monotonic() < deadline:
                time.sleep(0.05)
            lock.unlink()


def _commit(git: Git, message: str) -> bool:
    git.run_on_files("add", "--all")
    if not git.run("diff", "--cached", "--name-only", "--no-renames", "--no-ext-diff"):
        return False
    git.run_on_files("commit", "--quiet", "--no-verify", "--message", message)
    return True


def _mend(git: Git, aside: Path) -> None:
    folder = git.root / ".git"
    clear_locks(git)
    if not _succeeds(git, "rev-parse", "--git-dir"):
        (folder / "HEAD").unlink(missing_ok=True)
        with suppress(GitError):
            git.run("-c", "init.defaultBranch=main", "init", "--quiet", environment={"GIT_DEFAULT_HASH": SHA1})
    # A power cut leaves empty files, and git never writes an object that seems to be there.
    for file in folder.glob("objects/??/*"):
        if not file.stat().st_size:
            file.unlink()
    (folder / "index").unlink(missing_ok=True)
    if _succeeds(git, "-c", "core.logAllRefUpdates=false", "fsck", "--connectivity-only", "--no-reflogs"):
        _succeeds(git, "read-tree", "HEAD")
    else:
        _new_repository(git, SHA1)
        shutil.copytree(folder, aside / os.urandom(4).hex(), symlinks=True)
        _replace(git)


def _new_repository(git: Git, hash_format: str) -> Git:
    """An empty repository beside the bank's own, with its remotes."""
    (git.root / _NEW).mkdir(mode=0o700)
    init(new := Git(git.root / _NEW, own=True), hash_format)
    with suppress(GitError):
        for entry in new.records("config", "--file", str(git.root / ".git/config"), "--list", "-z"):
            name, _, value = entry.partition("\n")
            if not re.match(r"extensions\.|core\.repositoryformatversion", name):
                new.run("config", "--", name, value)
    return new


def _replace(git: Git) -> None:
    """Put the new repository in the place of the bank's own. After a kill, a second call finishes the first."""
    if (git.root / ".git").exists():
        (git.root / ".git").rename(git.root / _OLD)
    (git.root / _NEW / ".git").rename(git.root / ".git")
    for name in (_NEW, _OLD):
        shutil.rmtree(git.root / name)


def _succeeds(git: Git, *arguments: str) -> bool:
    try:
        git.run(*arguments)
    except GitError as error:
        if not error.said:
            raise
        return False
    return True
