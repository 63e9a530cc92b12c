"""Markers: how a worktree stood when a session began. One file each, kept until the session's work is logged."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from memex import files, paths
from memex.memory.storage import local_state
from memex.memory.worklog.worktree import File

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
    logged: Claim = Claim([], {})
    """What its own log says so far."""
    taken: Claim = Claim([], {})
    """What other sessions in the worktree have logged since it began."""
    is_overtaken: bool = False
    """A later session completed its log. If its own end comes after all, that rewrites the log."""


class Markers:
    """The markers of one project."""

    def __init__(self, project_id: str) -> None:
        self.folder = paths.private_dir("memory", "sessions", project_id)

    def locked(self, timeout: float) -> AbstractContextManager[None]:
        return files.locked(self.folder / "lock", timeout=timeout)

    def file(self, session: str, ending: str = "json") -> Path:
        return self.folder / f"{local_state.name_for(session, 20)}.{ending}"

    def get(self, session: str) -> Marker | None:
        return _read(self.file(session))

    def every(self) -> list[Marker]:
        """Newest first."""
        return sorted(filter(None, map(_read, self.folder.glob("*.json"))), key=lambda marker: -marker.started)

    def save(self, marker: Marker) -> None:
        local_state.write(self.file(marker.session), marker._asdict())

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
        for marker in [marker for marker in self.every() if marker.is_overtaken][_KEPT_OVERTAKEN:]:
            self.drop(marker)
        local_state.sweep(self.folder)


def _read(file: Path) -> Marker | None:
    if not (marker := local_state.record(Marker, local_state.read(file))):
        return None
    dirty = {path: File(*state) for path, state in marker.dirty.items()}
    return marker._replace(dirty=dirty, logged=Claim(*marker.logged), taken=Claim(*marker.taken))
