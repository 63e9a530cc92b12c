"""What a working tree holds, by content: staging or committing changes nothing. It writes nothing there."""

import hashlib
import os
import stat
from itertools import islice
from pathlib import Path

from memex.errors import Refused
from memex.memory.storage.git import Git, GitError, GitTimeout
from memex.memory.worklog import worktree

Snapshot = dict[str, str]
"""Each file's mode and content, by path."""

_READ_FILES, _READ_BYTES = 5_000, 200_000_000
_WALKED_FILES = 20_000
_SUBMODULE = "160000"


def take(root: Path, timeout: float = 120.0) -> Snapshot:
    """Tracked and untracked files, and those of submodules, but none that git ignores."""
    is_own = worktree.own_files(root)
    known, unknown = _ask_git(Git(root, timeout=timeout)) or ({}, _walk(root))
    found = {path: state for path, state in known.items() if not is_own(path)}
    algorithm = "sha256" if len(next(iter(known.values()), "").partition(" ")[2]) == 64 else "sha1"
    files_left, bytes_left = _READ_FILES, _READ_BYTES
    for path in sorted(path for path in unknown if not is_own(path)):
        try:
            status = os.lstat(file := root / path)
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode):
            if os.path.exists(file / ".git"):
                found |= {f"{path}/{inner}": state for inner, state in take(file, timeout).items()}
        elif files_left and status.st_size <= bytes_left and (blob := worktree.blob_of(file, status, algorithm)):
            files_left, bytes_left = files_left - 1, bytes_left - status.st_size
            mode = "120000" if stat.S_ISLNK(status.st_mode) else "100755" if status.st_mode & 0o100 else "100644"
            found[path] = f"{mode} {blob}"
        else:
            found[path] = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return found


def hash_of(snapshot: Snapshot) -> str:
    listed = "".join(f"{path}\0{state}\0" for path, state in sorted(snapshot.items()))
    return hashlib.sha256(os.fsencode(listed)).hexdigest()[:20]


def differences(before: Snapshot, after: Snapshot) -> set[str]:
    return {path for path, _ in before.items() ^ after.items()}


def _ask_git(git: Git) -> tuple[Snapshot, set[str]] | None:
    """The files that are as git's index has them, and the paths that must be read."""
    if not (git.root / ".git").exists():
        return None
    try:
        staged = git.records("ls-files", "-z", "--stage", "-v")
        others = git.run_on_files("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    except GitTimeout:
        raise
    except GitError:
        return None
    known, unknown = {}, {path.rstrip("/") for path in os.fsdecode(others).split("\0")[:-1]}
    for record in staged:
        about, _, path = record.partition("\t")
        flag, mode, blob, _ = about.split()
        # Any other flag is a conflict, or a file that git was told not to look at.
        if flag == "H" and mode != _SUBMODULE and path not in unknown:
            known[path] = f"{mode} {blob}"
        else:
            unknown.add(path)
    return known, unknown


def _walk(root: Path) -> set[str]:
    listed = list(islice(worktree.files_under(root), _WALKED_FILES + 1))
    if len(listed) > _WALKED_FILES:
        raise Refused(f"{root} is outside git and has over {_WALKED_FILES:,} files. Run `git init` in the project.")
    return set(filter(None, listed))
