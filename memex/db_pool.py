"""Connections that are kept between calls, for the databases that most calls use.

Opening one reads the schema, and closing the last one writes the journal back. That takes longer than most queries.
A process that ends with `os._exit` must call `close_idle` first.
"""

import atexit
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from memex import db, files

_KEPT = 6


class _Idle(NamedTuple):
    path: Path
    inode: int | None
    """An open file keeps its inode, so a database that was set aside or deleted never passes for the new one."""
    pid: int
    connection: sqlite3.Connection


_idle: list[_Idle] = []
_lock = threading.Lock()
"""Guards the list alone. A slow disk under one database must not hold up a hook that wants another."""


@contextmanager
def borrowed(path: Path, schema: db.Schema, *, timeout: float) -> Iterator[sqlite3.Connection]:
    """Like `db.connect`. A transaction that is left open is rolled back."""
    if not path.exists():
        _create(path, schema, timeout)
    with db.explained(path):
        inode = db.inode(path)
        connection = _take(path, inode, schema) or _open(path, schema, timeout)
        try:
            connection.execute(f"PRAGMA busy_timeout = {timeout * 1000:.0f}")
            yield connection
            connection.rollback()
            is_networked = connection.execute("PRAGMA journal_mode").fetchone() != ("wal",)
        except BaseException:
            connection.close()
            raise
    if is_networked:
        connection.close()  # such a disk cannot delete a file that is still open
        return
    with _lock:
        _idle.append(_Idle(path, inode, os.getpid(), connection))
        surplus = _idle[:-_KEPT]
    _close(surplus)


@atexit.register
def close_idle() -> None:
    _close(_idle.copy())


def close_deleted() -> None:
    """Close the connections whose file has been deleted or replaced."""
    _close([idle for idle in _idle.copy() if db.inode(idle.path) != idle.inode])


def _close(unwanted: Iterable[_Idle]) -> None:
    for idle in filter(_claim, unwanted):
        idle.connection.close()


def _claim(idle: _Idle) -> bool:
    """Take it off the list, unless another thread was quicker."""
    with _lock:
        if is_there := idle in _idle:
            _idle.remove(idle)
    return is_there


def _take(path: Path, inode: int | None, schema: db.Schema) -> sqlite3.Connection | None:
    for idle in filter(_claim, [each for each in _idle[::-1] if each.path == path]):
        # After a migration by a newer memex, opening anew decides whether this one may go on.
        if (idle.inode, idle.pid) == (inode, os.getpid()) and db.version(idle.connection) == len(schema.migrations):
            return idle.connection
        idle.connection.close()
    return None


def _open(path: Path, schema: db.Schema, timeout: float) -> sqlite3.Connection:
    connection = db.open_database(path, schema, timeout=timeout)
    for pragma in ("secure_delete = FAST", "cache_size = -4000", "journal_size_limit = 4000000"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def _create(path: Path, schema: db.Schema, timeout: float) -> None:
    with files.locked(Path(f"{path}.lock"), timeout=timeout):
        if path.exists():
            return
        # If someone deleted the database alone, SQLite would take what is left for part of the new one.
        for ending in ("-wal", "-shm", ".new"):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        draft = Path(f"{path}.new")
        draft.touch(mode=0o600)
        with db.explained(draft), closing(sqlite3.connect(draft)) as connection:
            connection.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA page_size = {schema.page_size}; PRAGMA auto_vacuum = INCREMENTAL"
            )
        draft.rename(path)
