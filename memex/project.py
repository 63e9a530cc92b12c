"""Which project a folder belongs to.

A project is a repository with all its worktrees and clones, or a plain folder outside git. It is
known by marks: its remote, its location and its git directory's fingerprint. `projects.json` maps
each mark to a stored id, so the id outlasts a change in any one of them. git is never run here:
hooks ask this on every call, and a repository's own settings can make git run programs.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memex import files, paths
from memex.errors import StorageError

VERSION = 1
_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE)
_ADDRESS = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]+@)?([^/:]+):(?!//))(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    root: Path
    """The top of this worktree, or the folder itself outside git."""
    git_dir: Path | None = None
    """The git directory that all worktrees share."""


def find_project(folder: Path | None = None) -> Project:
    root, git_dir = locate(folder or Path.cwd())
    marks = _marks(root, git_dir)
    registry = _read()
    known = _match(registry, marks)
    if known is None or any(registry["marks"].get(mark) != known for mark in marks.all):
        # A home that cannot be written still gets an id, and the same one each time.
        known = known or marks.new_id
        with suppress(OSError, StorageError), _editing() as registry:
            known = _match(registry, marks) or marks.new_id
            _record(registry, marks, known)
    return Project(known, registry["names"].get(known, marks.name), root, git_dir)


def link(folder: Path, project_id: str) -> Project:
    """Say that `folder` belongs to the project `project_id`, whatever its marks suggest."""
    marks = _marks(*locate(folder))
    with _editing() as registry:
        registry["links"][marks.place] = project_id
        _record(registry, marks, project_id)
    return find_project(folder)


def known_projects() -> dict[str, str]:
    """Each project's name, by id."""
    return dict(_read()["names"])


def locate(folder: Path) -> tuple[Path, Path | None]:
    """The top of the worktree around `folder` and its common git directory; outside git, `folder` and None."""
    folder = Path(os.path.realpath(folder))
    for top in (folder, *folder.parents):
        with suppress(OSError):
            git_dir = top / ".git"
            if git_dir.is_file():
                git_dir = top / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
            if (git_dir / "HEAD").is_file():
                if (pointer := git_dir / "commondir").is_file():
                    git_dir /= os.fsdecode(pointer.read_bytes()).strip()
                return top, git_dir.resolve()
    return folder, None


def normalise_remote(url: str) -> str | None:
    """`host/owner/name` for every spelling of a network remote; None for a local path."""
    if not (found := _ADDRESS.fullmatch(url.strip())):
        return None
    return f"{found[1] or found[2]}/{found[3].strip('/').removesuffix('.git')}".lower()


@dataclass(frozen=True)
class _Marks:
    name: str
    place: str
    remote: str | None = None
    fingerprint: str | None = None

    @property
    def all(self) -> list[str]:
        return [mark for mark in (self.place, self.fingerprint, self.remote) if mark]

    @property
    def new_id(self) -> str:
        seed = self.remote or f"{self.place} {self.fingerprint}"
        return hashlib.sha256(os.fsencode(seed)).hexdigest()[:12]


def _marks(root: Path, git_dir: Path | None) -> _Marks:
    if git_dir is None:
        return _Marks(root.name or "root", f"folder:{root}")
    remote = _remote(git_dir)
    home = git_dir.parent if git_dir.name == ".git" else git_dir
    name = Path(remote or home).name.removesuffix(".git") or "root"
    return _Marks(name, f"folder:{home}", remote and f"remote:{remote}", _fingerprint(git_dir))


def _fingerprint(git_dir: Path) -> str | None:
    # git writes this file once, at init, and a move keeps both numbers.
    with suppress(OSError):
        status = (git_dir / "description").stat()
        return f"git:{status.st_ino}:{status.st_mtime_ns}"
    return None


def _remote(git_dir: Path, hops: int = 4) -> str | None:
    try:
        remotes = dict(_REMOTE.findall(os.fsdecode((git_dir / "config").read_bytes())))
    except OSError:
        return None
    if not (url := remotes.get("origin") or next(iter(remotes.values()), "")):
        return None
    if address := normalise_remote(url):
        return address
    # A clone of a local repository is the same project as that repository.
    source = Path(os.path.realpath(git_dir.parent / url.strip().removeprefix("file://")))
    source_git = source if (source / "HEAD").is_file() else locate(source)[1] if source.exists() else None
    if source_git is None or source_git == git_dir or not hops:
        return str(source)
    return _remote(source_git, hops - 1) or str(source_git.parent if source_git.name == ".git" else source_git)


def _match(registry: dict[str, Any], marks: _Marks) -> str | None:
    ids: dict[str, str] = registry["marks"]
    if linked := registry["links"].get(marks.place):
        return str(linked)
    if marks.fingerprint in ids:
        return ids[marks.fingerprint]
    if marks.remote:
        if found := ids.get(marks.remote) or ids.get(marks.remote.replace("remote:", "folder:", 1)):
            return found
        # Another repository, cloned to where an earlier one stood, is another project.
        if any(mark.startswith("remote:") and known == ids.get(marks.place) for mark, known in ids.items()):
            return None
    return ids.get(marks.place) or ids.get(marks.place.replace("folder:", "remote:", 1))


def _record(registry: dict[str, Any], marks: _Marks, project_id: str) -> None:
    ids = registry["marks"]
    if marks.fingerprint in ids and marks.place not in ids:
        # It moved, and whatever is made at the old place next is not this project.
        for mark in [mark for mark, known in ids.items() if known == project_id and mark.startswith("folder:")]:
            if not os.path.exists(mark.removeprefix("folder:")):
                del ids[mark]
    for mark in marks.all:
        if mark != marks.remote or mark not in ids:
            ids[mark] = project_id
    registry["names"].setdefault(project_id, marks.name)


def _read() -> dict[str, Any]:
    registry: dict[str, Any] = {"version": VERSION, "marks": {}, "links": {}, "names": {}}
    with suppress(OSError, ValueError, TypeError):
        registry.update(json.loads((paths.data_dir() / "projects.json").read_bytes()))
    return registry


@contextmanager
def _editing() -> Iterator[dict[str, Any]]:
    folder = paths.private_dir()
    with files.locked(folder / "projects.lock", timeout=2):
        registry = _read()
        before = json.dumps(registry, indent=1)
        yield registry
        if (after := json.dumps(registry, indent=1)) != before:
            files.write_atomic(folder / "projects.json", after.encode(), durable=True)
