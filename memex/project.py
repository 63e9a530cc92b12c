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
from typing import Any, NamedTuple

from memex import files, paths
from memex.errors import StorageError

VERSION = 1
_REMOTE = re.compile(r'(?im)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+?)\s*(?:"|\s[#;]|$)')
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
    if known is None or not _is_recorded(registry, marks, known):
        # A home that cannot be written still gets an id, and the same one each time.
        known = known or _unused_id(registry, marks)
        with suppress(OSError, StorageError), _editing() as registry:
            known = _match(registry, marks) or _unused_id(registry, marks)
            _record(registry, marks, known)
    return Project(known, registry["names"].get(known, marks.name), root, git_dir)


def link(folder: Path, project_id: str) -> Project:
    """Say that `folder` belongs to the project `project_id`, whatever its marks suggest."""
    marks = _marks(*locate(folder))
    with _editing() as registry:
        _record(registry, marks, project_id)
        registry["links"][marks.place] = project_id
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
    host = (found[1] or found[2]).lower().removeprefix("www.").removeprefix("ssh.").removeprefix("altssh.")
    path = found[3].lower().strip("/").removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


class _Marks(NamedTuple):
    name: str
    place: str
    remote: str | None = None
    fingerprint: str | None = None

    @property
    def all(self) -> list[str]:
        return [mark for mark in (self.place, self.fingerprint, self.remote) if mark]

    @property
    def birth(self) -> str | None:
        """When the repository was made."""
        return self.fingerprint and self.fingerprint.rpartition(":")[2]


def _marks(root: Path, git_dir: Path | None) -> _Marks:
    if git_dir is None:
        return _Marks(root.name or "root", f"folder:{root}")
    remote = _remote(git_dir)
    home = _home(git_dir)
    name = Path(remote or home).name.removesuffix(".git") or "root"
    return _Marks(name, f"folder:{home}", remote and f"remote:{remote}", _fingerprint(git_dir))


def _home(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name in (".git", ".bare") else git_dir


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
    source_git = source if os.path.isfile(source / "HEAD") else locate(source)[1] if os.path.exists(source) else None
    if source_git is None or source_git == git_dir or not hops:
        return str(source)
    return _remote(source_git, hops - 1) or str(_home(source_git))


def _match(registry: dict[str, Any], marks: _Marks) -> str | None:
    ids: dict[str, str] = registry["marks"]
    if marks.fingerprint in ids:
        return ids[marks.fingerprint]
    occupant = registry["births"].get(marks.place)
    is_newcomer = bool(occupant and marks.birth and occupant != marks.birth)
    if marks.place in registry["links"] and not is_newcomer:
        return str(registry["links"][marks.place])
    if marks.remote and (found := ids.get(marks.remote) or ids.get(marks.remote.replace("remote:", "folder:", 1))):
        return found
    # A move to another disk keeps times but no inode. A time in whole seconds is too common to go by.
    if marks.birth and not marks.birth.endswith("0" * 9):
        for place, birth in registry["births"].items():
            if birth == marks.birth and place in ids and not os.path.exists(place.removeprefix("folder:")):
                return ids[place]
    # Another repository, made or cloned where an earlier one stood, is another project.
    return None if is_newcomer else ids.get(marks.place) or ids.get(marks.place.replace("folder:", "remote:", 1))


def _unused_id(registry: dict[str, Any], marks: _Marks) -> str:
    """An id that comes from the marks, so that another machine gives a clone the same one."""
    candidate = marks.remote or f"{marks.place} {marks.fingerprint}"
    while True:
        candidate = hashlib.sha256(os.fsencode(candidate)).hexdigest()[:12]
        if candidate not in registry["names"]:
            return candidate


def _record(registry: dict[str, Any], marks: _Marks, project_id: str) -> None:
    ids = registry["marks"]
    if ids.get(marks.place) != project_id:
        registry["links"].pop(marks.place, None)
        # If it moved, whatever is made at the old place next is not this project.
        for place in [place for place, birth in registry["births"].items() if birth == marks.birth]:
            if not os.path.exists(place.removeprefix("folder:")):
                for table in ("marks", "links", "births"):
                    registry[table].pop(place, None)
    for mark in marks.all:
        if mark != marks.remote or mark not in ids:
            ids[mark] = project_id
    if marks.birth:
        registry["births"][marks.place] = marks.birth
    registry["names"].setdefault(project_id, marks.name)


def _is_recorded(registry: dict[str, Any], marks: _Marks, project_id: str) -> bool:
    # The remote can belong to another project: one that had it first, or that this folder was parted from.
    ids = registry["marks"]
    return all(mark in ids if mark == marks.remote else ids.get(mark) == project_id for mark in marks.all)


def _read() -> dict[str, Any]:
    registry: dict[str, Any] = {"version": VERSION}
    with suppress(OSError, ValueError, TypeError):
        registry.update(json.loads((paths.data_dir() / "projects.json").read_bytes()))
    for table in ("marks", "links", "births", "names"):
        if not isinstance(registry.get(table), dict):
            registry[table] = {}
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
