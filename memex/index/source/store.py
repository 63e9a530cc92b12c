"""The index of one worktree's files: a database of its own, which holds their words and no text.

A passage's id is its file's id shifted left, plus its position, and no id is used twice. FTS5 can delete a row
only when given its text again, so a changed file's old rows stay, leading to no file, until the index is renewed.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memex import db, db_pool, files, paths
from memex.code.model import Definition
from memex.errors import StorageError
from memex.extract.sections import Passage
from memex.index.source.roles import Role
from memex.project import Project
from memex.search import fts, terms

SHIFT = 16
_PATIENCE = 0.5
"""Seconds to wait for another writer. A search then answers from what is there."""
_FEW_STALE = 20_000


class File(NamedTuple):
    id: int
    path: str
    """From the project's root."""
    stamp: str
    checksum: int
    role: Role
    passages: int
    """0 for a file that is binary or too large."""
    size: int
    has_secrets: bool


class Layout(NamedTuple):
    """A file's passages, column by column."""

    first_lines: Sequence[int]
    lengths: Sequence[int]
    """In characters."""
    names: Sequence[str]
    """What each seems to define."""


class Entry(NamedTuple):
    """A file as it was read. With no `passages`, its text is as the index has it."""

    path: str
    stamp: str
    checksum: int
    role: Role
    size: int
    passages: Sequence[Passage] | None
    has_secrets: bool = False


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        fts.create("terms", "heading", "body", sizes=False),
        "INSERT INTO terms (terms, rank) VALUES ('hashsize', 8388608), ('automerge', 8)",
        """CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL,
            checksum INTEGER NOT NULL, role INTEGER NOT NULL, passages INTEGER NOT NULL, size INTEGER NOT NULL,
            has_secrets INTEGER NOT NULL)""",
        """CREATE TABLE layouts (id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
            first_lines BLOB NOT NULL, lengths BLOB NOT NULL, names TEXT NOT NULL)""",
        """CREATE TABLE outlines (id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
            checksum INTEGER NOT NULL, definitions TEXT NOT NULL)""",
        "CREATE TABLE state (edition INTEGER NOT NULL, written INTEGER NOT NULL)",
        "INSERT INTO state VALUES (random(), 0)",
    ):
        connection.execute(statement)


SCHEMA = db.Schema([_create])
_known: dict[int, dict[str, File]] = {}
"""The files of a few recent editions, since reading them takes as long as a search."""


class Store:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection = connection
        self.lock = folder / "lock"
        self.named = folder / "named"
        """Exists once `memex index` was given the whole worktree, whose files then have its name as their source."""

    def files(self) -> dict[str, File]:
        """By path."""
        (edition,) = self._connection.execute("SELECT edition FROM state").fetchone()
        if (found := _known.get(edition)) is None:
            if len(_known) > 2:
                _known.clear()
            rows = self._connection.execute("SELECT * FROM files")
            found = _known[edition] = {row[1]: File._make(row) for row in rows}
        return found

    def matching(self, expression: str) -> list[int]:
        """The ids of the passages that match, in order."""
        query = "SELECT json_group_array(rowid) FROM terms WHERE terms MATCH ?"
        found: list[int] = json.loads(self._connection.execute(query, (expression,)).fetchone()[0])
        return found

    def layout(self, file: File) -> Layout:
        query = "SELECT first_lines, lengths, names FROM layouts WHERE id = ?"
        if row := self._connection.execute(query, (file.id,)).fetchone():
            return Layout(array("I", row[0]), array("I", row[1]), row[2].split("\n"))
        # Another process has just replaced the file.
        return Layout([1] * file.passages, [0] * file.passages, [""] * file.passages)

    def outline(self, file: File, checksum: int) -> list[Definition] | None:
        query = "SELECT definitions FROM outlines WHERE id = ? AND checksum = ?"
        row = self._connection.execute(query, (file.id, checksum)).fetchone()
        return list(map(Definition._make, json.loads(row[0]))) if row else None

    def keep_outlines(self, parsed: Iterable[tuple[File, int, Sequence[Definition]]]) -> None:
        rows = [(checksum, json.dumps(found), file.id) for file, checksum, found in parsed]
        with db.transaction(self._connection):
            self._connection.executemany("REPLACE INTO outlines SELECT id, ?, ? FROM files WHERE id = ?", rows)

    def write(self, entries: Iterable[Entry], gone: Iterable[str]) -> None:
        """`entries` is used up inside the transaction, so the caller holds `lock` and keeps it short."""
        execute = self._connection.execute
        with db.transaction(self._connection):
            self._connection.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            for entry in entries:
                if entry.passages is None:
                    execute("UPDATE files SET stamp = ? WHERE path = ?", (entry.stamp, entry.path))
                else:
                    self._insert(entry, entry.passages)
            execute("UPDATE state SET edition = random()")

    def renew_if_stale(self) -> None:
        """Start again once most rows are of texts that are gone."""
        execute = self._connection.execute
        written, live = execute("SELECT written, (SELECT total(passages) FROM files) FROM state").fetchone()
        if written - live > max(live, _FEW_STALE):
            with db.transaction(self._connection):
                execute("INSERT INTO terms (terms) VALUES ('delete-all')")
                execute("DELETE FROM files")
                execute("UPDATE state SET edition = random(), written = 0")

    def _insert(self, entry: Entry, passages: Sequence[Passage]) -> None:
        execute = self._connection.execute
        passages = passages[: 1 << SHIFT]
        execute("DELETE FROM files WHERE path = ?", (entry.path,))
        values = (entry.path, entry.stamp, entry.checksum, entry.role, len(passages), entry.size, entry.has_secrets)
        file_id = execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0
        names = [passage.heading.rpartition(terms.HEADING_SEPARATOR)[2] for passage in passages]
        first_lines = array("I", (passage.first_line for passage in passages))
        lengths = array("I", (len(passage.text) for passage in passages))
        joined = "\n".join(name.replace("\n", " ") for name in names)
        execute("INSERT INTO layouts VALUES (?, ?, ?, ?)", (file_id, first_lines.tobytes(), lengths.tobytes(), joined))
        execute("UPDATE state SET written = written + ?", (len(passages),))
        self._connection.executemany(
            "INSERT INTO terms (rowid, heading, body) VALUES (?, ?, ?)",
            [
                ((file_id << SHIFT) + position, terms.index_text(name), terms.index_text(passage.text))
                for position, (passage, name) in enumerate(zip(passages, names, strict=True))
            ],
        )


@contextmanager
def opened(project: Project) -> Iterator[Store]:
    name = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:16]
    try:
        folder = paths.private_dir("source", project.id, name)
        if not (marker := folder / "root").exists():
            files.write_atomic(marker, os.fsencode(project.root))
            forget_removed_worktrees()
    except OSError as error:
        reason = error.strerror or error
        raise StorageError(f"Cannot use {paths.data_dir()}: {reason}. Free some space, or set MEMEX_HOME.") from None
    with db_pool.borrowed(folder / "index.sqlite", SCHEMA, timeout=_PATIENCE) as connection:
        yield Store(connection, folder)


def forget(project_id: str | None) -> None:
    """Delete the index of every worktree of a project, or of all projects."""
    db_pool.close_idle()
    shutil.rmtree(paths.data_dir() / "source" / (project_id or ""), ignore_errors=True)


def forget_removed_worktrees() -> None:
    for marker in paths.data_dir().glob("source/*/*/root"):
        with suppress(OSError):
            if not os.path.isdir(marker.read_bytes()):
                shutil.rmtree(marker.parent)
