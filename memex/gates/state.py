"""What the gates know of a project: verdicts, and where each session stands. One small file each."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from memex import files, paths

VERSION = 1
_KEPT_SECONDS = 30 * 86_400


class Verdict(NamedTuple):
    passed: bool
    reasons: str
    tree: str
    """The hash of the working tree that was judged."""
    judge: str
    at: float


class Standing(NamedTuple):
    """One session before the gates."""

    session: str
    root: str
    turn_began: float
    settled: str = ""
    """The last tree that the agent was let go with."""
    first_tree: str = ""
    """Neither needs a verdict."""
    holds: int = 0
    is_released: bool = False
    """The last stop went through."""
    was_told_to_search: bool = False
    began: float = 0.0
    reminded_after: float = -1.0
    """The time of the handoff that a reminder has called out of date."""


R = TypeVar("R", Verdict, Standing)


def verdict(root: Path) -> Verdict | None:
    return _read(file("verdict", root), Verdict)


def save_verdict(root: Path, given: Verdict) -> None:
    _write(file("verdict", root), given)


def standing(session: str) -> Standing | None:
    return _read(file("session", session), Standing)


def save_standing(now: Standing) -> None:
    _write(file("session", now.session), now)


def latest_session(root: Path) -> str:
    """The session that was last active in this worktree. A command that an agent runs is not told which it is."""
    found = filter(None, (_read(each, Standing) for each in file("", "").parent.glob("session-*")))
    return max(((each.turn_began, each.session) for each in found if each.root == str(root)), default=(0, ""))[1]


def sweep() -> None:
    for each in file("", "").parent.iterdir():
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > _KEPT_SECONDS:
                each.unlink()


def file(kind: str, subject: str | Path) -> Path:
    name = hashlib.sha256(ascii(os.fspath(subject)).encode()).hexdigest()[:20]
    return paths.private_dir("memory", "gates") / f"{kind}-{name}"


def _write(path: Path, record: Verdict | Standing) -> None:
    files.write_atomic(path, json.dumps({"version": VERSION, **record._asdict()}).encode())


def _read(path: Path, kind: type[R]) -> R | None:
    try:
        stored = json.loads(path.read_bytes())
        return kind(**{name: stored[name] for name in kind._fields if name in stored})
    except (OSError, ValueError, TypeError):
        return None
