"""Markers: how a worktree stood when a session began. One file each, kept until the session's work is logged."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memex import files, paths
from memex.memory.worklog.worktree import File
from memex.text.budget import utf8

VERSION = 1
_KEPT_SECONDS = 30 * 86_400
_KEPT_OVERTAKEN = 8


class Claim(NamedTuple):
    """Work that is in some log: commits by identity, and the stamp that each file had then."""

    commits: list[str]
    files: dict[str, str]

    def plus(self, other: "Claim") -> "Claim":
        return Claim(list(dict.fromkeys(self.commits + other.commits)), self.files | other.files)


class Marker(NamedTuple):
    session: str
    host: str
    process: str
    root: str
    started: float
    log_id: str
    head: str
    reflog: str
    has_git: bool
    is_whole: bool
    dirty: dict[str, File]
    logged: Claim
    """What its own log says so far."""
    taken: Claim
    """What other sessions in the worktree have logged since it began."""
    is_overtaken: bool = False
    """A later session completed its log. Only its own end, should that come after all, adds to it."""


class Markers:
    """The markers of one project."""

    def __init__(self, project_id: str) -> None:
        self.folder = paths.private_dir("memory", "sessions", project_id)

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        with files.locked(self.folder / "lock", timeout=timeout):
            yield

    def file(self, session: str, ending: str = "json") -> Path:
        return self.folder / f"{hashlib.sha256(utf8(session)).hexdigest()[:20]}.{ending}"

    def get(self, session: str) -> Marker | None:
        return _read(self.file(session))

    def every(self) -> list[Marker]:
        """Newest first."""
        found = (_read(self.folder / name) for name in os.listdir(self.folder) if name.endswith(".json"))
        return sorted(filter(None, found), key=lambda marker: -marker.started)

    def save(self, marker: Marker) -> None:
        files.write_atomic(self.file(marker.session), json.dumps({"version": VERSION, **marker._asdict()}).encode())

    def drop(self, marker: Marker) -> None:
        self.file(marker.session).unlink(missing_ok=True)

    def shown(self, session: str) -> set[str]:
        """The ids of the notes that the conversation has been given."""
        try:
            return set(self.file(session, "shown").read_text().split())
        except FileNotFoundError:
            return set()

    def add_shown(self, session: str, ids: Iterable[str]) -> None:
        if listed := " ".join(ids):
            files.append_private(self.file(session, "shown"), f"{listed}\n".encode())

    def sweep(self) -> None:
        """Delete what belongs to sessions that are not coming back."""
        before = time.time() - _KEPT_SECONDS
        for number, marker in enumerate(marker for marker in self.every() if marker.is_overtaken):
            if number >= _KEPT_OVERTAKEN or marker.started < before:
                self.drop(marker)
        for name in os.listdir(self.folder):
            with suppress(OSError):
                if name != "lock" and (self.folder / name).stat().st_mtime < before:
                    (self.folder / name).unlink()


def _read(file: Path) -> Marker | None:
    try:
        stored = json.loads(file.read_bytes())
        marker = Marker(**{name: stored[name] for name in Marker._fields})
        dirty = {path: File(*state) for path, state in marker.dirty.items()}
        return marker._replace(dirty=dirty, logged=Claim(*marker.logged), taken=Claim(*marker.taken))
    except (OSError, ValueError, TypeError, KeyError):
        return None
