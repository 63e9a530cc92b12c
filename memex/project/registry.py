"""Giving each project a lasting id.

A project is a repository with all its worktrees and clones, or a plain folder outside git. It is
known by marks: its remote, its location and its git directory's fingerprint. `projects.json` maps
each mark to a stored id, so the id outlasts a change in any one of them. Clones stay one
project for as long as their remotes agree.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memex import files, paths
from memex.errors import StorageError
from memex.project.repository import Marks, git_dir_at, holds_home, locate, marks_of

VERSION = 1


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    root: Path
    """The top of this worktree, or the folder itself outside git."""
    git_dir: Path | None = None
    """The git directory that all worktrees share."""

    @property
    def is_known(self) -> bool:
        """False in the home folder and above it, which are no project: nothing there is walked, or written by code."""
        return not holds_home(self.root)


def find_project(folder: Path | None = None) -> Project:
    root, git_dir = locate(folder or Path.cwd())
    marks = marks_of(root, git_dir)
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
    marks = marks_of(*locate(folder))
    with _editing() as registry:
        _record(registry, marks, project_id)
        registry["links"][marks.place] = project_id
    return find_project(folder)


def known_projects() -> dict[str, str]:
    """Each project's name, by id."""
    return dict(_read()["names"])


def _match(registry: dict[str, Any], marks: Marks) -> str | None:
    found = _by_marks(registry, marks)
    if found and _has_parted(registry, marks, found):
        other: str | None = registry["marks"].get(marks.remote)
        return None if other == found else other
    return found


def _has_parted(registry: dict[str, Any], marks: Marks, project_id: str) -> bool:
    """Whether a clone's remote now sets it apart from the project's other clones, as after starting from a template.

    The project stays with the clones that have its first remote or, when none has, with its oldest clone.
    """
    earlier = registry["remotes"].get(marks.fingerprint, "")
    if earlier == (marks.remote or "") or registry["links"].get(marks.place) == project_id:
        return False
    clones = _clones(registry, project_id)
    if not (addresses := list(clones.values())):
        return False
    if marks.place not in clones or marks.fingerprint not in registry["marks"]:
        others = [address for place, address in clones.items() if place != marks.place]
        return bool(others) and marks.address not in others
    first = next(iter(_marks_with(registry, project_id, "remote:")), None)
    return marks.address != (first if first in addresses else addresses[0])


def _clones(registry: dict[str, Any], project_id: str) -> dict[str, str]:
    """The address that each of a project's clones has now, by place, oldest first. Linked ones are left out."""
    found = {}
    for place in _marks_with(registry, project_id, "folder:"):
        folder = Path(place.removeprefix("folder:"))
        if place not in registry["links"] and (git_dir := git_dir_at(folder)):
            marks = marks_of(folder, git_dir)
            if marks.place == place and marks.birth == registry["births"].get(place):
                found[place] = marks.address
    return found


def _marks_with(registry: dict[str, Any], project_id: str, kind: str) -> list[str]:
    return [mark for mark, owner in registry["marks"].items() if owner == project_id and mark.startswith(kind)]


def _by_marks(registry: dict[str, Any], marks: Marks) -> str | None:
    ids: dict[str, str] = registry["marks"]
    if found := ids.get(marks.fingerprint or marks.inode or ""):
        return found
    occupant = registry["births"].get(marks.place)
    is_newcomer = bool(occupant and marks.birth and occupant != marks.birth)
    if marks.place in registry["links"] and not is_newcomer:
        return str(registry["links"][marks.place])
    if marks.remote and (found := ids.get(marks.remote) or ids.get(marks.remote.replace("remote:", "folder:", 1))):
        return found
    # A move to another disk keeps times but not inodes. A time in whole seconds could match by chance.
    if marks.birth and not marks.birth.endswith("0" * 9):
        for place, birth in registry["births"].items():
            if birth == marks.birth and place in ids and not os.path.exists(place.removeprefix("folder:")):
                return ids[place]
    # Another repository, made or cloned where an earlier one stood, is another project.
    return None if is_newcomer else ids.get(marks.place) or ids.get(marks.place.replace("folder:", "remote:", 1))


def _unused_id(registry: dict[str, Any], marks: Marks) -> str:
    """An id that comes from the marks, so that another machine gives a clone the same one."""
    candidate = marks.remote or f"{marks.place} {marks.fingerprint}"
    while True:
        candidate = hashlib.sha256(os.fsencode(candidate)).hexdigest()[:12]
        if candidate not in registry["names"]:
            return candidate


def _record(registry: dict[str, Any], marks: Marks, project_id: str) -> None:
    ids = registry["marks"]
    if ids.get(marks.place) != project_id:
        registry["links"].pop(marks.place, None)
        # If it moved, whatever is made at the old place next is not this project.
        former = [place for place, birth in registry["births"].items() if birth == marks.birth]
        for place in _marks_with(registry, project_id, "folder:") if marks.inode in ids else former:
            if not os.path.exists(place.removeprefix("folder:")):
                for table in ("marks", "links", "births"):
                    registry[table].pop(place, None)
    for mark in marks.all:
        if mark != marks.remote or mark not in ids:
            ids[mark] = project_id
    if marks.birth:
        registry["births"][marks.place] = marks.birth
        _record_remote(registry, marks, project_id)
    registry["names"].setdefault(project_id, marks.name)


def _record_remote(registry: dict[str, Any], marks: Marks, project_id: str) -> None:
    """A remote that no clone of its project has any more is forgotten, so a template's next clone is a new project."""
    ids, earlier = registry["marks"], registry["remotes"].get(marks.fingerprint)
    registry["remotes"][marks.fingerprint] = marks.remote or ""
    for remote in {earlier, marks.remote} & ids.keys():
        if (addresses := _clones(registry, ids[remote]).values()) and remote not in addresses:
            del ids[remote]
    if marks.remote:
        ids.setdefault(marks.remote, project_id)


def _is_recorded(registry: dict[str, Any], marks: Marks, project_id: str) -> bool:
    # The remote can belong to another project: one that had it first, or that this folder was parted from.
    ids = registry["marks"]
    if marks.fingerprint and registry["remotes"].get(marks.fingerprint) != (marks.remote or ""):
        return False
    return all(mark in ids if mark == marks.remote else ids.get(mark) == project_id for mark in marks.all)


def _read() -> dict[str, Any]:
    registry: dict[str, Any] = {"version": VERSION}
    with suppress(OSError, ValueError, TypeError):
        registry.update(json.loads((paths.data_dir() / "projects.json").read_bytes()))
    for table in ("marks", "links", "births", "names", "remotes"):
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
