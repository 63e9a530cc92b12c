"""The state of a working folder: where HEAD is, and what each file that differs from it holds."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memex import paths
from memex.config import PROJECT_FILE
from memex.memory.storage.git import Git, GitError, GitTimeout

_HASHED_BYTES = 8_000_000
_HASHED_FILES = 500
_WALKED_FILES = 2_000
_NOT_WALKED = frozenset(("node_modules", "__pycache__", "venv", "site-packages", "target", "Library"))
_FIELDS_BEFORE_PATH = {"1": 8, "2": 9, "u": 10, "?": 1}


class File(NamedTuple):
    stamp: str = ""
    """Its size and times, or nothing if it is absent."""
    blob: str = ""
    """git's name for its content, where reading it was affordable."""

    def same_as(self, other: "File") -> bool:
        return self.stamp == other.stamp or bool(self.blob and self.blob == other.blob)

    def holds(self, blob: str) -> bool:
        """No blob stands for no file."""
        return self.blob == blob and bool(self.blob or not self.stamp)

    @property
    def touched(self) -> float:
        return int(self.stamp.rpartition(":")[2] or 0) / 1e9


class Entry(NamedTuple):
    """A path that `git status` lists."""

    in_head: str = ""
    """Its blob in HEAD, if it is there."""
    is_staged_only: bool = False
    renamed_from: str = ""


class Survey(NamedTuple):
    entries: dict[str, Entry]
    head: str = ""
    has_git: bool = False
    is_whole: bool = True


def own_git_dir(root: Path) -> Path:
    """The git directory of this one worktree."""
    with suppress(OSError):
        return root / os.fsdecode((root / ".git").read_bytes()).removeprefix("gitdir:").strip()
    return root / ".git"


def branch(root: Path) -> str:
    """The branch that is checked out or being rebased; nothing on a detached HEAD or outside git."""
    folder = own_git_dir(root)
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        with suppress(OSError, GitError):
            ref = (folder / name).read_bytes()
            if ref.strip().endswith(b"/.invalid"):  # refs are kept in a reftable
                ref = Git(root, timeout=5).run("symbolic-ref", "HEAD")
            if b"refs/heads/" in ref:
                return ref.decode(errors="replace").partition("refs/heads/")[2].strip()
    return ""


def survey(git: Git) -> Survey:
    """The files that differ from HEAD or, where there is no git to ask, all of them."""
    found = None
    if (git.root / ".git").exists():
        try:
            # Looking inside a submodule would start a git that knows that repository's filters.
            options = ("--branch", "--no-ahead-behind", "--untracked-files=all", "--ignore-submodules=dirty")
            found = _parse_status(os.fsdecode(git.run_on_files("status", "--porcelain=v2", "-z", *options)))
        except GitTimeout:
            raise
        except GitError:
            pass
    found = found or _walk(git.root)
    is_own = own_files(git.root)
    # A worktree inside this one is another session's place of work.
    inner = {path for path in found.entries if path.endswith("/") and os.path.isfile(git.root / path / ".git")}
    kept = {path: entry for path, entry in found.entries.items() if not is_own(path) and path not in inner}
    return found._replace(entries=kept)


def touched(root: str, path: str) -> float:
    """When a file or folder was last made, written or moved."""
    with suppress(OSError):
        return os.lstat(os.path.join(root, path)).st_ctime
    return 0.0


def blobs_in(git: Git, commit: str) -> dict[str, str]:
    """The blob of each file in a commit, by path."""
    with suppress(GitError):
        records = (record.partition("\t") for record in git.records("ls-tree", "-r", "-z", commit))
        return {path: about.split()[2] for about, _, path in records}
    return {}


def own_files(root: Path) -> Callable[[str], bool]:
    """A test for the paths under `root` that memex itself writes."""
    folders = (os.path.relpath(os.path.realpath(folder), root) for folder in (paths.data_dir(), paths.config_dir()))
    prefixes = (".memex/", f"{PROJECT_FILE}/", *(f"{folder}/" for folder in folders))
    return lambda path: f"{path}/".startswith(prefixes)


def examine(root: Path, listed: Iterable[str], earlier: Mapping[str, File] = {}) -> dict[str, File]:
    """What these files hold. Past a small allowance, and for one that is as it was `earlier`, nothing is read."""
    found = {}
    files_left, bytes_left = _HASHED_FILES, _HASHED_BYTES
    for path in listed:
        file = os.path.join(root, path)
        try:
            status = os.lstat(file)
        except OSError:
            found[path] = File()
            continue
        is_folder = stat.S_ISDIR(status.st_mode)
        found[path] = File("folder:" if is_folder else f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
        if path in earlier and earlier[path].stamp == found[path].stamp:
            found[path] = earlier[path]
        elif files_left and status.st_size <= bytes_left:
            files_left, bytes_left = files_left - 1, bytes_left - status.st_size
            found[path] = found[path]._replace(blob=blob_of(file, status))
    return found


def blob_of(file: str | Path, status: os.stat_result, algorithm: str = "sha1") -> str:
    """The name that git would give a file's content; nothing if it cannot be read."""
    with suppress(OSError):
        header = hashlib.new(algorithm, b"blob %d\0" % status.st_size, usedforsecurity=False)
        if stat.S_ISLNK(status.st_mode):
            header.update(os.fsencode(os.readlink(file)))
            return header.hexdigest()
        if stat.S_ISREG(status.st_mode):
            with open(file, "rb") as opened:
                return hashlib.file_digest(opened, lambda: header).hexdigest()
    return ""


def _parse_status(output: str) -> Survey:
    entries: dict[str, Entry] = {}
    head = ""
    records = iter(output.split("\0"))
    for record in records:
        if record.startswith("# branch.oid ") and not record.endswith("(initial)"):
            head = record.split()[2]
        elif count := _FIELDS_BEFORE_PATH.get(record[:1]):
            *fields, path = record.split(" ", count)
            if record[0] == "?":
                entries.setdefault(path, Entry())
            elif record[0] == "u":
                entries[path] = Entry(fields[8])
            else:
                in_head, is_staged_only = fields[6] if fields[6].strip("0") else "", fields[1][1] == "."
                source = next(records) if record[0] == "2" else ""
                if source and "R" in fields[1]:
                    entries.setdefault(source, Entry(in_head, is_staged_only))
                entries[path] = Entry("" if source else in_head, is_staged_only, source)
    return Survey(entries, head, has_git=True)


def _walk(root: Path) -> Survey:
    listed = list(islice(files_under(root), _WALKED_FILES + 1))
    return Survey({path: Entry() for path in listed if path}, is_whole=len(listed) <= _WALKED_FILES)


def files_under(root: Path) -> Iterator[str]:
    """Paths, shallow ones first, and an empty one for each folder so that folders count against the limit."""
    folders = [""]
    for folder in folders:
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield folder + entry.name
                elif not entry.name.startswith(".") and entry.name not in _NOT_WALKED:
                    folders.append(f"{folder}{entry.name}/")
                    yield ""
