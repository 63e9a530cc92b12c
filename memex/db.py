"""SQLite as every memex database uses it: a safe journal, versioned migrations, and failures with a next step."""

import os
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memex import files
from memex.errors import CorruptDatabase, StorageError

_NETWORKED = re.compile(
    r"nfs.*|cifs|smb.*|afs|afpfs|webdav|ceph|lustre|gpfs|beegfs|panfs|wekafs|gfs2|ocfs2|9p|virtiofs|vboxsf|drvfs"
    r"|(?:mac|osx)?fuse(?:\..*)?"
)
_GARBLED = re.compile("Could not decode to UTF-8|tokenize directive|invalid fts5 file format")
"""Damage inside a value, which SQLite itself does not call corruption."""


@dataclass(frozen=True)
class Schema:
    """Migrations only add, because an older server is often still running after an upgrade.

    A migration runs inside a transaction, so it uses `execute` and never `executescript`.
    `oldest_reader` is the lowest schema version whose code can still use the result.
    """

    migrations: Sequence[Callable[[sqlite3.Connection], None]]
    oldest_reader: int = 1
    page_size: int = 4096


@contextmanager
def connect(path: Path, schema: Schema, *, timeout: float = 30.0) -> Iterator[sqlite3.Connection]:
    """An up-to-date database in autocommit mode, closed afterwards. Write inside `transaction`."""
    with explained(path), closing(open_database(path, schema, timeout=timeout)) as connection:
        yield connection


def open_database(path: Path, schema: Schema, *, timeout: float = 30.0) -> sqlite3.Connection:
    """For a connection that outlives one call. Open it and use it inside `explained`."""
    # Closing any descriptor of a database drops this process's locks on it, so open only a new file.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    connection = sqlite3.connect(path, timeout=files.patience(timeout), isolation_level=None, check_same_thread=False)
    try:
        _choose_journal(connection, path, files.patience(timeout))
        connection.execute("PRAGMA foreign_keys = ON")
        _migrate(connection, path, schema)
        connection.execute(f"PRAGMA busy_timeout = {timeout * 1000:.0f}")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    # Taking the write lock first lets SQLite wait for it; upgrading from a read fails at once.
    (usual,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(f"PRAGMA busy_timeout = {files.patience(usual / 1000) * 1000:.0f}")
    try:
        connection.execute("BEGIN IMMEDIATE")
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        connection.execute(f"PRAGMA busy_timeout = {usual}")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's failures on `path` into StorageError, and set a damaged file aside."""
    before = inode(path)
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        is_garbled = isinstance(error, sqlite3.OperationalError) and _GARBLED.search(str(error))
        if is_garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            set_aside(path, before)
            raise CorruptDatabase(f"{path} was damaged and is set aside as {path.name}.corrupt-*. Try again.") from None
        if "no such module: fts5" in str(error):
            raise StorageError(
                "This Python's SQLite has no FTS5, which search needs. "
                "Install memex with a Python from python.org, Homebrew or `uv python install`."
            ) from None
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StorageError(f"{path} is locked by another process. Try again when it is done.") from None
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR):
            raise StorageError(f"Cannot use {path}: {error}. Free some space, or set MEMEX_HOME.") from None
        raise


def set_aside(path: Path, identity: int | None) -> None:
    """Rename the database whose inode is `identity`, unless another process has already replaced it."""
    with files.locked(path.with_name(f"{path.name}.lock")):
        if identity is None or inode(path) != identity:
            return
        aside = f"{path}.corrupt-{time.strftime('%Y%m%d-%H%M%S')}-{identity}"
        for ending in ("-wal", "-shm", "-journal", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{path}{ending}", f"{aside}{ending}")


def inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _choose_journal(connection: sqlite3.Connection, path: Path, timeout: float) -> None:
    """WAL needs memory that all processes share, which a network disk cannot give. It gets a rollback journal."""
    mode, synchronous = ("delete", "FULL") if is_networked(path) else ("wal", "NORMAL")
    connection.execute(f"PRAGMA synchronous = {synchronous}")
    is_new, deadline = version(connection) == 0, time.monotonic() + timeout
    while True:
        try:
            if is_new:
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute(f"PRAGMA journal_mode = {mode}")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait for the lock when it changes the journal mode.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            if not is_new:  # Leaving WAL needs the database to itself, and is tried again at the next open.
                return
            time.sleep(0.01)


def is_networked(path: Path) -> bool:
    """Whether other machines may share its disk. FUSE counts, since most are remote and its name does not say."""
    return bool(_NETWORKED.fullmatch(file_system(os.path.realpath(path.parent))))


@lru_cache(maxsize=32)
def file_system(folder: str) -> str:
    kinds = {place: kind for place, kind in _mounts() if f"{folder}/".startswith(os.path.join(place, ""))}
    return kinds[max(kinds, key=len)] if kinds else ""


def _mounts() -> list[tuple[str, str]]:
    # Hooks open databases too, and psutil takes longer to import than this table takes to read.
    if sys.platform == "linux" and os.path.exists("/proc/self/mounts"):
        rows = map(bytes.split, Path("/proc/self/mounts").read_bytes().splitlines())
        return [(os.fsdecode(row[1].decode("unicode_escape").encode("latin-1")), row[2].decode()) for row in rows]
    import psutil

    return [(mount.mountpoint, mount.fstype) for mount in psutil.disk_partitions(all=True)]


def _migrate(connection: sqlite3.Connection, path: Path, schema: Schema) -> None:
    known = len(schema.migrations)
    if version(connection) < known:
        with transaction(connection):
            if pending := schema.migrations[version(connection) :]:
                for migration in pending:
                    migration(connection)
                connection.execute("CREATE TABLE IF NOT EXISTS compatibility (oldest_reader INTEGER NOT NULL)")
                connection.execute("DELETE FROM compatibility")
                connection.execute("INSERT INTO compatibility VALUES (?)", (schema.oldest_reader,))
                connection.execute(f"PRAGMA user_version = {known}")
        # What a migration has erased stays in the main file until this is done, and a server may not close it for days.
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
    if (found := version(connection)) > known and _oldest_reader(connection, found) > known:
        raise StorageError(
            f"{path} was written by a newer memex (format {found}; this one reads up to {known}). "
            "Run `memex upgrade`, or restart the agent if you already have."
        )


def _oldest_reader(connection: sqlite3.Connection, found: int) -> int:
    with suppress(sqlite3.OperationalError):
        if row := connection.execute("SELECT oldest_reader FROM compatibility").fetchone():
            return int(row[0])
    return found
