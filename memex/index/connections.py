"""Connections to `kb.sqlite`. A few are kept between calls: opening one costs as much as a search."""

import atexit
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memex import db, files, paths
from memex.index.tables import SCHEMA

PATIENCE = 120.0
"""Seconds to wait for other writers."""
_KEPT = 2
_SIGNS_OF_DAMAGE = ("Could not decode to UTF-8", "tokenize directive", "invalid fts5 file format")
"""Damage inside a value, which SQLite itself does not call corruption."""

_Identity = tuple[Path, int, int]
_idle: list[tuple[_Identity, sqlite3.Connection]] = []
_lock = threading.Lock()


@contextmanager
def borrowed() -> Iterator[sqlite3.Connection]:
    path = paths.private_dir() / "kb.sqlite"
    if not path.exists():
        _create(path)
    with db.explained(path):
        # The open file keeps its inode, so a database that was set aside or deleted never passes for the new one.
        identity = (path, path.stat().st_ino, os.getpid())
        connection = _take(identity) or _open(path)
        try:
            yield connection
            connection.rollback()
        except BaseException as error:
            connection.close()
            if isinstance(error, sqlite3.OperationalError) and any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
                error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise
    with _lock:
        _idle.append((identity, connection))
        if len(_idle) > _KEPT:
            _idle.pop(0)[1].close()


@atexit.register
def close_idle() -> None:
    with _lock:
        while _idle:
            _idle.pop()[1].close()


def _take(identity: _Identity) -> sqlite3.Connection | None:
    with _lock:
        while _idle:
            known, connection = _idle.pop()
            # After a migration by a newer memex, opening anew decides whether this one may go on.
            if known == identity and connection.execute("PRAGMA user_version").fetchone()[0] == len(SCHEMA.migrations):
                return connection
            connection.close()
    return None


def _open(path: Path) -> sqlite3.Connection:
    connection = db.open_database(path, SCHEMA, timeout=PATIENCE)
    for pragma in ("secure_delete = FAST", "cache_size = -4000", "journal_size_limit = 4000000"):
        connection.execute(f"PRAGMA {pragma}")
    return connection


def _create(path: Path) -> None:
    with files.locked(Path(f"{path}.lock")):
        if path.exists():
            return
        # If someone deleted the database alone, SQLite would take what is left for part of the new one.
        for ending in ("-wal", "-shm", ".new"):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        draft = Path(f"{path}.new")
        draft.touch(mode=0o600)
        with db.explained(draft), closing(sqlite3.connect(draft)) as connection:
            connection.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL"
            )
        draft.rename(path)
