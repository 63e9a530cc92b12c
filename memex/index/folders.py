"""Keeping files in step with the index. They are indexed in place, under their absolute paths."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from memex import config
from memex.errors import MemexError
from memex.extract import local_files
from memex.index import database, entries, storing, tables
from memex.index.model import FILE, GENERAL, Document, Scope
from memex.index.settings import SearchSettings
from memex.index.tables import Entry

Progress = Callable[[int, int], None]
"""Told how many files are done, and how many there are."""

_FEW_FILES = 100
_SECONDS_PER_FILE = 10e-6
_next_refresh: dict[object, float] = {}


@dataclass
class Synced:
    indexed: list[Document] = field(default_factory=list)
    """The files that were new or had changed."""
    unchanged: int = 0
    sections: int = 0
    """In all the files, changed or not."""
    removed: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by path."""

    @property
    def documents(self) -> int:
        return len(self.indexed) + self.unchanged


def sync_files(
    paths: Iterable[Path | str],
    *,
    project: str,
    source: str,
    kind: str = FILE,
    worktree: str = "",
    under: Path | None = None,
    relabel: bool = True,
    progress: Progress | None = None,
) -> Synced:
    """Index these files, and drop those of them that are gone. With `under`, drop all others in that folder.

    Without `relabel`, a file that is already indexed keeps its source.
    """
    origins = list(dict.fromkeys(map(os.path.abspath, paths)))
    slow = dict.fromkeys(origin for origin in origins if local_files.is_slow(origin))
    quick = [origin for origin in origins if origin not in slow]
    source, max_bytes = entries.label(source), config.load(SearchSettings).max_file_bytes

    def work(connection: sqlite3.Connection) -> Synced:
        synced = Synced()
        known = _known(connection, project, kind, origins, under)

        def changed(some: Sequence[str], before: int) -> Iterator[Entry]:
            for done, origin in enumerate(some, before + 1):
                _, stamp, old_source, old_worktree, sections = known.get(origin, ("", "", source, "", 0))
                name = source if relabel else old_source
                try:
                    if (stamp, old_source, old_worktree) == (entries.stamp(os.stat(origin)), name, worktree):
                        synced.unchanged += 1
                        synced.sections += sections
                    else:
                        yield entries.from_file(
                            origin, project=project, kind=kind, source=name, worktree=worktree, max_bytes=max_bytes
                        )
                    known.pop(origin, None)
                except (OSError, MemexError) as error:
                    synced.skipped[origin] = (getattr(error, "strerror", None) or str(error)).rstrip(".")
                if progress:
                    progress(done, len(origins))

        # A PDF may take seconds. All else is searchable before the first is opened, and each is kept once it is read.
        for some, before in [(quick, 0), *(([origin], before) for before, origin in enumerate(slow, len(quick)))]:
            for batch in database.batches(changed(some, before), lambda entry: entry.size):
                synced.indexed += database.store(connection, batch)
        synced.sections += sum(document.sections for document in synced.indexed)
        synced.removed = storing.remove_refs(connection, [ref for ref, *_ in known.values()])
        return synced

    return database.use(work)


def followed(project: str, root: Path) -> Mapping[str, str]:
    """The source of each indexed file under `root`, by its path from there."""
    return _followed(project, root, database.use(tables.edition))


@lru_cache(maxsize=2)
def _followed(project: str, root: Path, _edition: int) -> Mapping[str, str]:
    """`_edition` is only part of the cache's key."""
    prefix = os.fsencode(os.path.join(root, "")).decode(errors="replace")
    select = "SELECT substr(origin, ?), source FROM documents WHERE project IN (?, ?) AND origin BETWEEN ? AND ?"
    values = (len(prefix) + 1, project, GENERAL, prefix, f"{prefix[:-1]}0")
    return database.use(lambda connection: dict(connection.execute(select, values)))


def is_stale(document: Document) -> bool:
    return document.in_place and _has_changed(document.origin, document.stamp)


def refresh_scope(connection: sqlite3.Connection, scope: Scope, allow: Callable[[Document], bool]) -> None:
    """Bring up to date the files in `scope` that `allow` accepts."""
    where, values = tables.condition(scope)
    files = connection.execute(f"SELECT ref, origin, stamp FROM documents WHERE stamp != '' AND {where}", values)
    changed = [ref for ref, origin, stamp in files if _has_changed(origin, stamp)]
    if changed:
        refresh(connection, filter(allow, storing.select(connection, *tables.condition(replace(scope, refs=changed)))))


def refresh_if_cheap(connection: sqlite3.Connection, scope: Scope, allow: Callable[[Document], bool]) -> None:
    """So that words added to a file are found. With many files, it takes at most a twentieth of the time."""
    key, start = tables.condition(scope), time.monotonic()
    if start >= _next_refresh.get(key, 0.0):
        (files,) = connection.execute(
            f"SELECT count(*) FROM documents WHERE stamp != '' AND {key[0]}", key[1]
        ).fetchone()
        if files:
            refresh_scope(connection, scope, allow)
        if files > _FEW_FILES:
            _next_refresh[key] = start + 20 * files * _SECONDS_PER_FILE


def refresh(connection: sqlite3.Connection, documents: Iterable[Document]) -> None:
    """Index again those of `documents` whose files have changed, and drop those that are gone."""
    stale, gone = list(filter(is_stale, documents)), []

    def reread() -> Iterator[Entry]:
        for document in stale:
            try:
                yield entries.reread(document, config.load(SearchSettings).max_file_bytes)
            except (OSError, MemexError):
                gone.append(document.ref)

    for batch in database.batches(reread(), lambda entry: entry.size):
        database.store(connection, batch)
    storing.remove_refs(connection, gone)


def _has_changed(path: str, stamp: str) -> bool:
    try:
        return entries.stamp(os.stat(path)) != stamp
    except OSError:
        return True


def _known(
    connection: sqlite3.Connection, project: str, kind: str, origins: Sequence[str], under: Path | None
) -> dict[str, tuple[str, str, str, str, int]]:
    select = "SELECT origin, ref, stamp, source, worktree, sections FROM documents WHERE project = ? AND +kind = ?"
    if under:
        prefix = os.fsencode(os.path.join(under, "")).decode(errors="replace")
        rows = connection.execute(f"{select} AND origin > ? AND origin < ?", (project, kind, prefix, f"{prefix[:-1]}0"))
    else:
        rows = connection.execute(
            f"{select} AND origin IN (SELECT value FROM json_each(?))", (project, kind, json.dumps(origins))
        )
    return {row[0]: row[1:] for row in rows}
