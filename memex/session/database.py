"""`session/analytics.db`: the replies that `memex stats` counts, and the events that a recap is made from."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from memex import db, db_pool, paths
from memex.session import seen_records

_HOOK_TIMEOUT = 0.25
"""How long bookkeeping may keep an agent waiting."""


def _savings(connection: sqlite3.Connection) -> None:
    connection.execute(
        """CREATE TABLE replies (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            project TEXT NOT NULL,
            session TEXT NOT NULL,
            kind TEXT NOT NULL,  -- digest, read, own or whole
            command TEXT NOT NULL,
            ref TEXT,
            bytes_in INTEGER NOT NULL,
            would_show INTEGER NOT NULL,
            bytes_out INTEGER NOT NULL,
            reread INTEGER NOT NULL DEFAULT 0,
            rerun INTEGER NOT NULL DEFAULT 0,
            settled INTEGER NOT NULL DEFAULT 0  -- a file was edited since, so running it again is no miss
        )"""
    )
    connection.execute("CREATE INDEX replies_by_ref ON replies (ref) WHERE ref IS NOT NULL")
    connection.execute("CREATE INDEX replies_by_time ON replies (at)")


def _events(connection: sqlite3.Connection) -> None:
    connection.execute(
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            project TEXT NOT NULL,
            session TEXT NOT NULL,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            text TEXT NOT NULL,
            ref TEXT,
            UNIQUE (project, session, kind, key)
        )"""
    )
    connection.execute("CREATE INDEX failures_by_time ON events (at) WHERE kind = 'failure'")


def _mask_passwords(connection: sqlite3.Connection) -> None:
    """Earlier releases did not know a password on a command line."""
    from memex.text.secrets import mask_command

    connection.execute("PRAGMA secure_delete = ON")
    connection.create_function("mask", 1, lru_cache(mask_command))
    connection.execute("UPDATE replies SET command = mask(command) WHERE command != mask(command)")
    connection.execute("UPDATE OR REPLACE events SET key = mask(key) WHERE kind = 'failure'")
    connection.execute("UPDATE events SET text = mask(text) WHERE kind = 'ref'")


def _lossless(connection: sqlite3.Connection) -> None:
    connection.execute("ALTER TABLE replies ADD COLUMN lossless INTEGER NOT NULL DEFAULT 0")


SCHEMA = db.Schema([_savings, _events, _mask_passwords, _lossless])
KEPT_DAYS = {"replies": 400, "events": 30}
"""By table. Each has the columns `project` and `at`."""


def connect(timeout: float = _HOOK_TIMEOUT) -> AbstractContextManager[sqlite3.Connection]:
    return db_pool.borrowed(paths.private_dir("session") / "analytics.db", SCHEMA, timeout=timeout)


def execute(statement: str, *values: object, timeout: float = _HOOK_TIMEOUT) -> list[Any]:
    """The rows of one statement."""
    with connect(timeout) as connection:
        return connection.execute(statement, values).fetchall()


def forget(project: str | None) -> None:
    """Delete what is recorded about one project, or about all. What agents were just shown goes for all."""
    seen_records.forget(None)
    _delete("?1 IS NULL OR project = ?1", dict.fromkeys(KEPT_DAYS, project))


def forget_old() -> None:
    _delete("at < ?1", {table: time.time() - days * 86_400 for table, days in KEPT_DAYS.items()})


def _delete(condition: str, values: Mapping[str, object]) -> None:
    with connect(timeout=10) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        with db.transaction(connection):
            for table, value in values.items():
                connection.execute(f"DELETE FROM {table} WHERE {condition}", (value,))
        connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")
