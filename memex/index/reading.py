"""Reading a document or one of its sections by ref."""

import sqlite3
from collections.abc import Callable
from itertools import groupby

from memex.errors import NotFound
from memex.index import database, folders, storing, tables
from memex.index.model import Document, Reading, Section
from memex.store import refs
from memex.text.budget import size


def read(ref: str, *, check: Callable[[Document], None] = lambda _: None) -> Reading:
    """The text under `ref`, as it is now if it comes from a file. `check` may raise to refuse a document."""
    whole, number = refs.parse(ref)

    def work(connection: sqlite3.Connection) -> Reading:
        check(known := _document(connection, whole))
        folders.refresh(connection, [known])
        connection.execute("BEGIN")
        document, found = _document(connection, whole), _sections(connection, whole, number)
        if number is None:
            return Reading(document, None, "".join(text for _, text in found))
        if not found:
            raise NotFound(f"{document.origin} has no section {ref} now. Search again, or read all of it as {whole}.")
        return Reading(document, *found[0])

    return database.use(work)


def outline(ref: str) -> list[Section]:
    """A document's sections in order."""
    whole, _ = refs.parse(ref)

    def work(connection: sqlite3.Connection) -> list[Section]:
        connection.execute("BEGIN")
        _document(connection, whole)
        return [section for section, _ in _sections(connection, whole, None)]

    return database.use(work)


def last_line(first_line: int, text: str) -> int:
    return first_line + text.rstrip().count("\n")


def _document(connection: sqlite3.Connection, ref: str) -> Document:
    if found := storing.select(connection, "ref = ?", [ref]):
        return found[0]
    if refs.is_retired(ref):
        raise NotFound(f"{ref} has expired, was purged, or its file is gone. Fetch, index or run it again.")
    raise NotFound(f"Nothing is stored under the ref {ref}. Check it against the reply that gave it.")


def _sections(connection: sqlite3.Connection, ref: str, only: int | None) -> list[tuple[Section, str]]:
    (document_id,) = connection.execute("SELECT id FROM documents WHERE ref = ?", (ref,)).fetchone()
    rows = connection.execute(
        "SELECT number, heading, level, anchor, first_line, text FROM passages "
        "WHERE id BETWEEN ? AND ? AND number = coalesce(?, number) ORDER BY id",
        (*tables.id_range(document_id), only),
    )
    found = []
    for number, group in groupby(rows, key=lambda row: int(row[0])):
        passages = list(group)
        _, heading, level, anchor, line, _ = passages[0]
        text = "".join(passage[-1] for passage in passages)
        name = refs.section_ref(ref, number)
        found.append((Section(name, heading, level, anchor, line, last_line(line, text), size(text)), text))
    return found
