"""Facts that one hook leaves for a later one. Each is an empty file, so no lock can hold a hook up."""

import hashlib
import math
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from memex import paths

KEPT_SECONDS = 7 * 86_400


def first_time(session: str, *fact: str) -> bool:
    """Leave a mark, and say whether it is new. False if it cannot be left, so that nothing repeats for ever."""
    try:
        paths.private_dir("session", "marks", _name(session))
        os.close(os.open(_file(session, fact), os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True


def left_at(session: str, *fact: str) -> float | None:
    try:
        return _file(session, fact).stat().st_mtime
    except OSError:
        return None


def age(session: str, *fact: str) -> float:
    """Seconds since a mark was left; infinite if it is not there."""
    then = left_at(session, *fact)
    return math.inf if then is None else time.time() - then


def take(session: str, *fact: str) -> float | None:
    """Remove a mark and give its age in seconds, if it was there."""
    old = age(session, *fact)
    try:
        _file(session, fact).unlink()
    except OSError:
        return None
    return old


def renew(session: str, *fact: str) -> None:
    try:
        os.utime(_file(session, fact))
    except OSError:
        first_time(session, *fact)


def clear(session: str) -> None:
    shutil.rmtree(_file(session, ()).parent, ignore_errors=True)


def sweep() -> None:
    """Remove old marks, and what conversations that never ended have left."""
    patterns = ("session/marks/*/*", "session/seen/*/*", "run/tally-*")
    for mark in (file for pattern in patterns for file in paths.data_dir().glob(pattern)):
        with suppress(OSError):
            if time.time() - mark.stat().st_mtime > KEPT_SECONDS:
                mark.unlink()
                if mark.parent.name != "run":
                    mark.parent.rmdir()


def _file(session: str, fact: tuple[str, ...]) -> Path:
    return paths.data_dir() / "session/marks" / _name(session) / _name(*fact)


def _name(*words: str) -> str:
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:24]
