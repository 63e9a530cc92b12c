"""What the gates know of a project: verdicts, and where each session stands. One small file each."""

from pathlib import Path
from typing import NamedTuple

from memex import paths
from memex.memory.storage import local_state


class Verdict(NamedTuple):
    passed: bool
    reasons: str
    tree: str
    """The hash of the working tree that was judged."""
    judge: str
    at: float


class Standing(NamedTuple):
    """How often the gates have held a session, and for what."""

    session: str
    root: str
    turn_began: float
    settled: str = ""
    """The last tree that the agent was let go with."""
    first_tree: str = ""
    """The tree at the session's start. Like `settled`, it needs no verdict."""
    holds: int = 0
    is_released: bool = False
    """The last stop went through."""
    was_told_to_search: bool = False
    began: float = 0.0
    reminded_after: float = -1.0
    """The time of the handoff that a reminder has called out of date."""


def verdict(root: Path) -> Verdict | None:
    return local_state.record(Verdict, local_state.read(file("verdict", root)))


def save_verdict(root: Path, given: Verdict) -> None:
    local_state.write(file("verdict", root), given._asdict())


def standing(session: str) -> Standing | None:
    return local_state.record(Standing, local_state.read(file("session", session)))


def save_standing(now: Standing) -> None:
    local_state.write(file("session", now.session), now._asdict())


def latest_session(root: Path) -> str:
    """The session that was last active in this worktree. A command that an agent runs is not told which it is."""
    found = filter(None, (local_state.record(Standing, local_state.read(each)) for each in folder().glob("session-*")))
    return max(((each.turn_began, each.session) for each in found if each.root == str(root)), default=(0, ""))[1]


def file(kind: str, subject: str | Path) -> Path:
    return folder() / f"{kind}-{local_state.name_for(ascii(str(subject)), 20)}"


def folder() -> Path:
    return paths.private_dir("memory", "gates")
