"""Writing files so that a crash or a second writer loses nothing."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from memex.errors import StorageError

_give_up_at: ContextVar[float] = ContextVar("give_up_at", default=float("inf"))
_SHORTEST_WAIT = 0.02


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def create_private(path: Path) -> BinaryIO:
    return open(path, "wb", opener=_owner_only)


def append_private(path: Path, data: bytes) -> None:
    """Add `data` in one write, so that records from parallel processes never interleave."""
    with open(path, "ab", buffering=0, opener=_owner_only) as file:
        file.write(data)


def write_atomic(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = False) -> None:
    """Replace the file that `path` leads to, whole or not at all. An existing file keeps its mode and owner.

    It always survives the death of the process; `durable` makes it survive a power cut too.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".memex-{os.urandom(6).hex()}.tmp")
    try:
        with create_private(draft) as file:
            file.write(data)
            try:
                old = target.stat()
            except FileNotFoundError:
                os.fchmod(file.fileno(), mode)
            else:
                os.fchmod(file.fileno(), old.st_mode & 0o7777)
                if os.geteuid() == 0:
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Inside, all waits for lock files and databases share one deadline, after which a held lock is a StorageError."""
    token = _give_up_at.set(min(_give_up_at.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _give_up_at.reset(token)


def patience(timeout: float) -> float:
    """`timeout`, or less inside `waiting_at_most`."""
    return min(timeout, max(_give_up_at.get() - time.monotonic(), _SHORTEST_WAIT))


@contextmanager
def locked(path: Path, *, timeout: float = 30.0) -> Iterator[None]:
    """Hold the lock file `path` against other threads and processes. The kernel frees it if the holder dies."""
    deadline = time.monotonic() + patience(timeout)
    with open(path, "ab", opener=_owner_only) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise StorageError(f"Another memex process holds {path}. Try again when it is done.") from None
                time.sleep(0.005)
        yield
