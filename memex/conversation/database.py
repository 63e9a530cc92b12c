"""`timeline.sqlite`: each user's messages in order, with their words. The originals are in the knowledge base."""

import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path

from memex import db, paths
from memex.search import fts


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, restored INTEGER NOT NULL)",
        """CREATE TABLE messages (id INTEGER PRIMARY KEY, user INTEGER NOT NULL, key TEXT NOT NULL, ref TEXT NOT NULL,
            session TEXT NOT NULL, role TEXT NOT NULL, speaker TEXT NOT NULL, at REAL NOT NULL,
            tokens INTEGER NOT NULL, salience REAL NOT NULL, quiet INTEGER NOT NULL, committed INTEGER NOT NULL,
            text TEXT NOT NULL, UNIQUE (key, user))""",
        "CREATE UNIQUE INDEX messages_by_ref ON messages (ref)",
        "CREATE INDEX messages_by_session ON messages (session, id, quiet, salience)",
        "CREATE INDEX messages_by_time ON messages (user, at)",
        "CREATE INDEX messages_by_salience ON messages (user, salience)",
        fts.create("words", "body", sizes=False),
        "CREATE TABLE subjects (user INTEGER, stem TEXT, PRIMARY KEY (user, stem)) WITHOUT ROWID",
        "CREATE TABLE turns (user INTEGER, key TEXT, PRIMARY KEY (user, key)) WITHOUT ROWID",
        "CREATE TABLE views (user INTEGER, session TEXT, state TEXT NOT NULL, PRIMARY KEY (user, session))",
        "CREATE TABLE children (session TEXT PRIMARY KEY, user TEXT NOT NULL)",
    ):
        connection.execute(statement)


SCHEMA = db.Schema([_create])


def path() -> Path:
    return paths.data_dir() / "timeline.sqlite"


def connect() -> AbstractContextManager[sqlite3.Connection]:
    paths.private_dir()
    return db.connect(path(), SCHEMA)


def empty(*, keep_views: bool) -> None:
    """Drop all that is derived, leaving no trace of it. Each user's part is restored when it is next opened."""
    if not path().exists():
        return
    with connect() as connection:
        connection.execute("PRAGMA secure_delete = ON")
        with db.transaction(connection):
            connection.execute("INSERT INTO words (words) VALUES ('delete-all')")
            connection.execute("UPDATE users SET restored = 0")
            for table in ("messages", "subjects", "turns", *(() if keep_views else ("views", "users", "children"))):
                connection.execute(f"DELETE FROM {table}")
        connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
