"""The tables of `kb.sqlite`, and the only code that writes their rows.

A passage's id is its document's id shifted left, plus its position. So a match names its document
without a look-up, and a document's passages are one range of ids. No id is ever used twice.
"""

import dataclasses
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memex import db
from memex.errors import Refused
from memex.extract.sections import Passage
from memex.index.model import Document, Draft, Scope
from memex.search import fts
from memex.search.terms import index_text
from memex.text.budget import utf8

SHIFT = 20
POSITION = (1 << SHIFT) - 1
"""The bits of a passage's id that hold its position."""
DOCUMENT_COLUMNS = ", ".join(field.name for field in dataclasses.fields(Document))


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        fts.create("terms", "heading", "body"),
        "INSERT INTO terms (terms, rank) VALUES ('hashsize', 4194304), ('automerge', 8)",
        "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row)",
        """CREATE TABLE documents (id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, kind TEXT NOT NULL,
            worktree TEXT NOT NULL, source TEXT NOT NULL, ref TEXT NOT NULL UNIQUE, passages INTEGER NOT NULL,
            length INTEGER NOT NULL, origin TEXT NOT NULL, title TEXT NOT NULL, meta TEXT NOT NULL,
            stamp TEXT NOT NULL, sections INTEGER NOT NULL, size INTEGER NOT NULL, updated REAL NOT NULL,
            checksum BLOB NOT NULL, UNIQUE (project, origin, kind))""",
        "CREATE INDEX documents_by_kind ON documents (kind)",
        "CREATE INDEX files ON documents (project, worktree) WHERE stamp != ''",
        """CREATE TABLE passages (id INTEGER PRIMARY KEY, number INTEGER NOT NULL, heading TEXT NOT NULL,
            level INTEGER NOT NULL, anchor TEXT NOT NULL, first_line INTEGER NOT NULL, checksum INTEGER,
            text TEXT NOT NULL)""",
        "CREATE TABLE vectors (id INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL)",
        "CREATE TABLE state (restored INTEGER NOT NULL, edition INTEGER NOT NULL)",
        "INSERT INTO state VALUES (0, random())",
    ):
        connection.execute(statement)


def _convert_again(connection: sqlite3.Connection) -> None:
    """The first converters dropped formulas and notebooks' results. A stamp that no file has gets it read again."""
    for suffix in (".html", ".htm", ".xhtml", ".ipynb"):
        connection.execute("UPDATE documents SET stamp = 'unread' WHERE stamp != '' AND origin LIKE ?", (f"%{suffix}",))


SCHEMA = db.Schema([_create, _convert_again], page_size=8192)


@dataclass(frozen=True)
class Entry:
    """A document made ready for the index, so that the write lock is held for the writing alone."""

    draft: Draft
    passages: Sequence[Passage]
    terms: Sequence[tuple[str, str] | None]
    checksum: bytes
    size: int


def make_entry(draft: Draft, passages: Sequence[Passage]) -> Entry:
    if len(passages) >> SHIFT:
        raise Refused(f"{draft.origin} has over a million sections. Split it into smaller files.")
    terms = [_terms(draft.title, passage.heading, passage.text) if passage.searched else None for passage in passages]
    checksum, size = hashlib.sha256(utf8(f"{draft.title}\0")), 0
    for passage in passages:
        checksum.update(data := utf8(passage.text))
        size += len(data)
    return Entry(draft, passages, terms, checksum.digest()[:16], size)


def edition(connection: sqlite3.Connection) -> int:
    """A number that changes with every change to the documents."""
    return int(connection.execute("SELECT edition FROM state").fetchone()[0])


def id_range(document_id: int) -> tuple[int, int]:
    return document_id << SHIFT, ((document_id + 1) << SHIFT) - 1


def to_document(row: Sequence[Any]) -> Document:
    """The document of a row of `DOCUMENT_COLUMNS`."""
    document = Document(*row)
    return dataclasses.replace(document, meta=json.loads(str(document.meta)))


def condition(scope: Scope, *, private: bool = False) -> tuple[str, tuple[str, ...]]:
    """SQL that is true of the `documents` in `scope`, and its parameters."""
    clauses = ["1" if private or scope.projects else "instr(project, ':') = 0"]
    if scope.refs is not None and not scope.refs:
        return "0", ()
    values: list[str] = []
    worktrees = () if scope.worktree is None else ("", scope.worktree)
    sources = (scope.source,) if isinstance(scope.source, str) else scope.source or ()
    for column, allowed in (
        ("project", scope.projects),
        ("kind", scope.kinds),
        ("ref", scope.refs or ()),
        ("worktree", worktrees),
        ("source", sources),
    ):
        if len(allowed) > 100:
            clauses.append(f"{column} IN (SELECT value FROM json_each(?))")
            values.append(json.dumps(list(allowed)))
        elif allowed:
            clauses.append(f"{column} IN ({', '.join('?' * len(allowed))})")
            values += [utf8(value).decode() for value in allowed]
    return " AND ".join(clauses), tuple(values)


def insert(connection: sqlite3.Connection, entry: Entry, ref: str, updated: float) -> Document:
    draft = entry.draft
    document = describe(entry, ref, updated)
    searched = [passage for passage in entry.passages if passage.searched]
    cursor = connection.execute(
        f"INSERT INTO documents ({DOCUMENT_COLUMNS}, checksum, passages, length) VALUES ({', '.join('?' * 15)})",
        (
            *{**vars(document), "meta": json.dumps(draft.meta)}.values(),
            *(entry.checksum, len(searched), sum(len(passage.text) for passage in searched)),
        ),
    )
    first = (cursor.lastrowid or 0) << SHIFT
    connection.executemany(
        "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (first + position, *passage[:5], terms and _checksum(terms), passage.text)
            for position, (passage, terms) in enumerate(zip(entry.passages, entry.terms, strict=True))
        ],
    )
    connection.executemany(
        "INSERT INTO terms (rowid, heading, body) VALUES (?, ?, ?)",
        [(first + position, *terms) for position, terms in enumerate(entry.terms) if terms],
    )
    return document


def relabel(connection: sqlite3.Connection, document: Document) -> None:
    """Record what can change about a document while its text stays the same."""
    connection.execute(
        "UPDATE documents SET source = ?, meta = ?, worktree = ?, stamp = ?, updated = ? WHERE ref = ?",
        (document.source, json.dumps(document.meta), document.worktree, document.stamp, document.updated, document.ref),
    )


def describe(entry: Entry, ref: str, updated: float) -> Document:
    draft = entry.draft
    sections = len({passage.number for passage in entry.passages if passage.searched})
    labels = (draft.project, draft.origin, draft.source, draft.kind, draft.title)
    return Document(ref, *labels, draft.meta, draft.worktree, draft.stamp, sections, entry.size, updated)


def delete(connection: sqlite3.Connection, document_ids: Sequence[int]) -> None:
    for document_id in sorted(document_ids):
        span = id_range(document_id)
        (title,) = connection.execute("SELECT title FROM documents WHERE id = ?", (document_id,)).fetchone()
        stored = "SELECT id, heading, text, checksum FROM passages WHERE id BETWEEN ? AND ? AND checksum NOT NULL"
        for passage_id, heading, text, checksum in connection.execute(stored, span):
            # FTS5 must be told exactly the terms it was given. Another release or Unicode version may make
            # different ones; those stay, harmless, because they lead to no document.
            if _checksum(terms := _terms(title, heading, text)) == checksum:
                connection.execute(
                    "INSERT INTO terms (terms, rowid, heading, body) VALUES ('delete', ?, ?, ?)", (passage_id, *terms)
                )
        connection.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
        connection.execute("DELETE FROM vectors WHERE id BETWEEN ? AND ?", span)
        connection.execute("DELETE FROM documents WHERE id = ?", (document_id,))


def delete_all(connection: sqlite3.Connection) -> None:
    connection.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
    for table in ("passages", "vectors", "documents"):
        connection.execute(f"DELETE FROM {table}")


def full_heading(title: str, heading: str) -> str:
    return heading if title in heading else f"{title} {heading}"


def _terms(title: str, heading: str, text: str) -> tuple[str, str]:
    return index_text(full_heading(title, heading)), index_text(text)


def _checksum(terms: tuple[str, str]) -> int:
    return zlib.crc32(terms[1].encode(), zlib.crc32(terms[0].encode()))
