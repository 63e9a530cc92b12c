"""Using the index, writing to it, and rebuilding it from the blobs when it is missing or damaged."""

import dataclasses
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from memex import config, db, db_pool, files, paths
from memex.errors import CorruptDatabase, MemexError, StorageError
from memex.index import entries, tables
from memex.index.model import Document, Draft
from memex.index.settings import SearchSettings
from memex.index.tables import Entry
from memex.store.blobs import Blobs

T = TypeVar("T")

BATCH_BYTES = 4 * 2**20
"""Text written in one transaction: enough to be quick, and little enough that others soon get their turn."""
PATIENCE, SEARCH_PATIENCE = 120.0, 1.5
"""Seconds that a write waits for other writers, and that a search does."""
_LONGEST_REBUILD = 600.0

_repairs: list[float] = []


def use(work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` on the index. If that turns out damaged, `work` runs again on a rebuilt one."""
    try:
        return _attempt(work)
    except CorruptDatabase:
        _repairs.append(time.time())
        return _attempt(work)


@contextmanager
def unless_busy(note: Callable[[str], object] = lambda _: None) -> Iterator[None]:
    """For the writes that come before a search. If they cannot be made soon, `note` is told and the search goes on."""
    try:
        with files.waiting_at_most(SEARCH_PATIENCE):
            yield
    except StorageError as error:
        note(f"The newest changes were not searched. {error}")


def repairs() -> int:
    """How often this process has met damage. A rebuilt index lacks the runs until they are indexed again."""
    return len(_repairs)


@contextmanager
def writing(connection: sqlite3.Connection) -> Iterator[None]:
    """A transaction that changes documents. Its lock also guards the blobs."""
    with db.transaction(connection):
        connection.execute("UPDATE state SET edition = random()")
        yield


def store(connection: sqlite3.Connection, batch: Sequence[Entry]) -> list[Document]:
    """Write each entry's blob, then its rows: whatever the index acknowledges can be rebuilt."""
    blobs, stored = Blobs(), []
    with writing(connection):
        for entry in batch:
            draft, now = entry.draft, time.time()
            header = {**vars(draft), "updated": now}
            text = header.pop("text")
            text = "" if draft.stamp else text
            if (old := _earlier(connection, draft)) is None:
                stored.append(tables.insert(connection, entry, blobs.add(header, text), now))
                continue
            old_id, ref, checksum = old
            blobs.replace(ref, header, text)
            if checksum == entry.checksum:
                stored.append(tables.describe(entry, ref, now))
                tables.relabel(connection, stored[-1])
            else:
                tables.delete(connection, [old_id])
                stored.append(tables.insert(connection, entry, ref, now))
    return stored


def batches(pending: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in pending:
        batch.append(item)
        total += size(item) + 2000  # a document has a cost of its own
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _attempt(work: Callable[[sqlite3.Connection], T]) -> T:
    try:
        with db_pool.borrowed(paths.private_dir() / "kb.sqlite", tables.SCHEMA, timeout=PATIENCE) as connection:
            if not _is_restored(connection):
                with files.locked(paths.data_dir() / "kb.restore.lock", timeout=_LONGEST_REBUILD):
                    _restore(connection)
            return work(connection)
    except OSError as error:
        reason = error.strerror or error
        raise StorageError(f"Cannot use {paths.data_dir()}: {reason}. Free some space, or set MEMEX_HOME.") from None


def _is_restored(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT restored FROM state").fetchone()[0])


def _earlier(connection: sqlite3.Connection, draft: Draft) -> tuple[int, str, bytes] | None:
    found: tuple[int, str, bytes] | None = connection.execute(
        "SELECT id, ref, checksum FROM documents WHERE project = ? AND origin = ? AND kind = ?",
        (draft.project, draft.origin, draft.kind),
    ).fetchone()
    return found


def _restore(connection: sqlite3.Connection) -> None:
    """Index every blob under its own ref. If this is interrupted, the next caller goes on from there."""
    if _is_restored(connection):
        return
    blobs = Blobs()
    done = {ref for (ref,) in connection.execute("SELECT ref FROM documents")}
    # Newest first: an older blob of the same origin is from a write that was never acknowledged.
    pending = sorted(set(blobs.every_ref()) - done, key=lambda ref: -(blobs.folder / ref).stat().st_mtime_ns)
    for batch in batches(_revived(blobs, pending), lambda item: item[0].size):
        with writing(connection):
            for entry, ref, updated in batch:
                if _earlier(connection, entry.draft) is None:
                    tables.insert(connection, entry, ref, updated)
    connection.execute("UPDATE state SET restored = 1")


def _revived(blobs: Blobs, pending: Iterable[str]) -> Iterator[tuple[Entry, str, float]]:
    for ref in pending:
        if blob := blobs.load(ref):
            with suppress(KeyError, TypeError):
                yield _revive(*blob), ref, float(blob[0]["updated"])


def _revive(header: dict[str, Any], text: str) -> Entry:
    draft = Draft(**{field.name: {**header, "text": text}[field.name] for field in dataclasses.fields(Draft)})
    if not draft.stamp:
        return entries.from_draft(draft)
    try:
        return entries.reread(draft, config.load(SearchSettings).max_file_bytes)
    except (OSError, MemexError):
        # Its disk may be away only for now. Empty and out of date, it keeps its ref until the next sync.
        return tables.make_entry(dataclasses.replace(draft, stamp="unread"), [])
