"""Putting, listing and removing documents."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from functools import partial

from memex import db
from memex.index import database, entries, tables
from memex.index.model import RUN, Document, Draft, Scope
from memex.store.blobs import Blobs


def put(draft: Draft) -> Document:
    return put_many([draft])[0]


def put_many(drafts: Iterable[Draft]) -> list[Document]:
    stored = []
    for batch in database.batches(map(entries.from_draft, drafts), lambda entry: entry.size):
        stored += database.use(partial(database.store, batch=batch))
    return stored


def find(project: str, origin: str) -> Document | None:
    values = (project, entries.clean(origin))
    found = database.use(lambda connection: select(connection, "project = ? AND origin = ?", values))
    return found[0] if found else None


def documents(scope: Scope) -> list[Document]:
    return database.use(lambda connection: select(connection, *tables.condition(scope)))


def has_documents(scope: Scope) -> bool:
    where, values = tables.condition(scope)
    return bool(database.use(lambda connection: select(connection, f"{where} LIMIT 1", values)))


def sources(scope: Scope) -> dict[str, int]:
    """How many documents each source has, the most recently used source first."""
    where, values = tables.condition(scope)
    counts = f"SELECT source, count(*) FROM documents WHERE {where} GROUP BY source ORDER BY max(updated) DESC"
    return database.use(lambda connection: dict(connection.execute(counts, values)))


def remove(scope: Scope) -> int:
    """Delete the documents in `scope`, private ones too, with their blobs. `compact` gives the space back."""
    return database.use(lambda connection: _remove(connection, *tables.condition(scope, private=True)))


def compact() -> None:
    """Shrink the database to what it holds, leaving no trace of what was removed."""
    database.use(_compact)


def select(connection: sqlite3.Connection, where: str, values: Iterable[object]) -> list[Document]:
    rows = connection.execute(f"SELECT {tables.DOCUMENT_COLUMNS} FROM documents WHERE {where}", tuple(values))
    return [tables.to_document(row) for row in rows]


def remove_refs(connection: sqlite3.Connection, refs: Collection[str]) -> int:
    return _remove(connection, "ref IN (SELECT value FROM json_each(?))", [json.dumps(list(refs))]) if refs else 0


def _remove(connection: sqlite3.Connection, where: str, values: Iterable[object]) -> int:
    with database.writing(connection):
        doomed = connection.execute(f"SELECT id, ref, kind FROM documents WHERE {where}", tuple(values)).fetchall()
        # Blobs go first, so that no rebuild can bring back what was removed.
        Blobs().delete(ref for _, ref, kind in doomed if kind != RUN)
        if len(doomed) == connection.execute("SELECT count(*) FROM documents").fetchone()[0]:
            tables.delete_all(connection)
        else:
            tables.delete(connection, [document_id for document_id, _, _ in doomed])
    return len(doomed)


def _compact(connection: sqlite3.Connection) -> None:
    with db.transaction(connection):
        blobs = Blobs()
        indexed = {ref for (ref,) in connection.execute("SELECT ref FROM documents")}
        blobs.delete(set(blobs.every_ref()) - indexed)
        blobs.delete_drafts()
        connection.execute("INSERT INTO terms (terms) VALUES ('optimize')")
    connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
