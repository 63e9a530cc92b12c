"""What is in a bank, in a small database that follows its files. It can be deleted at any time.

Only files whose size or times changed are read. Even looking at 10,000 files takes a third of a
hook's time, so a quick look skips most folders that have gained and lost no file. Any other use
looks at everything.
"""

import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from memex import db
from memex.errors import CorruptDatabase
from memex.memory.storage import forgotten, notes, usage
from memex.memory.storage.bank import FORGOTTEN, REPORTS, USAGE, Bank, holds_notes
from memex.memory.storage.notes import Note

FILE = "catalog.sqlite"
_QUICK_FILES = 600
_BATCH = 1000
_DAY = 86_400
_COLUMNS = "id, kind, text, created, path, branch, host, session, since, pinned"
_ALIVE = """NOT EXISTS (SELECT 1 FROM tombstones t WHERE t.id = notes.id)
    AND NOT EXISTS (SELECT 1 FROM tombstones t WHERE t.key = notes.key AND t.forgotten >= notes.created)"""
# Worth is a date: that of the last use, moved on by a week for each use and a fortnight for a decision.
_WORTH = f"""pinned * 1e10 + (kind = '{notes.DECISION}') * {14 * _DAY} + coalesce(
    (SELECT max(max(last), notes.created) + min(sum(count), 12) * {7 * _DAY} FROM uses WHERE uses.id = notes.id),
    created)"""


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT, files INTEGER) WITHOUT ROWID",
        "CREATE TABLE files (folder TEXT, path TEXT, stamp TEXT, PRIMARY KEY (folder, path)) WITHOUT ROWID",
        f"CREATE TABLE notes ({_COLUMNS}, key, worth)",
        "CREATE TABLE tombstones (path, id, key, forgotten)",
        "CREATE TABLE uses (path, id, count, last)",
        *(f"CREATE INDEX notes_{name} ON notes ({name})" for name in ("id", "path", "key", "worth")),
        "CREATE INDEX notes_kind ON notes (kind, created)",
        *(f"CREATE INDEX tombstones_{name} ON tombstones ({name})" for name in ("id", "key")),
        *(f"CREATE INDEX uses_{name} ON uses ({name})" for name in ("id", "path")),
    ):
        connection.execute(statement)


def _add_doubts(connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TABLE doubts (path TEXT PRIMARY KEY, doubt TEXT) WITHOUT ROWID")


SCHEMA = db.Schema([_create, _add_doubts])


class Catalog:
    """Its notes have their secrets masked and no `extra` but a doubt; to change one, take it from `Bank.read`."""

    def __init__(self, bank: Bank, connection: sqlite3.Connection) -> None:
        self.bank = bank
        self._db = connection

    def every(self) -> list[Note]:
        """Apart from generated routes, which say nothing of their own."""
        return self._select("id NOT LIKE ?", f"{notes.HUB_ROUTE}%", order="created")

    def doubted(self) -> list[Note]:
        return self._select("path IN (SELECT path FROM doubts)")

    def with_id(self, note_id: str) -> list[Note]:
        return self._select("id = ?", note_id)

    def saying(self, text: str) -> list[Note]:
        return self.with_key(notes.fingerprint(text))

    def with_key(self, key: str) -> list[Note]:
        return self._select("key = ?", key)

    def in_file(self, path: str) -> list[Note]:
        return self._select("path = ?", path, order="rowid")

    def newest(self, kind: str, limit: int, *, branch: str | None = None, archived: bool = True) -> list[Note]:
        where = "kind = ?1 AND (?2 IS NULL OR branch IN (?2, '')) AND (?3 OR path NOT LIKE 'archive/%')"
        return self._select(where, kind, branch, archived, order="created DESC, rowid DESC", limit=limit)

    def most_useful(self, limit: int) -> list[Note]:
        """Facts, decisions and notes of kinds that people made up, pinned ones first."""
        others = (notes.RULE, notes.ROUTE, notes.HANDOFF, notes.LOG, notes.HUB)
        where = "+kind NOT IN (?, ?, ?, ?, ?) AND path NOT LIKE 'archive/%'"
        return self._select(where, *others, order="worth DESC", limit=limit)

    def counts(self) -> dict[str, int]:
        own = f"id NOT LIKE '{notes.HUB_ROUTE}%' AND {_ALIVE}"
        return dict(self._db.execute(f"SELECT kind, count(DISTINCT id) FROM notes WHERE {own} GROUP BY kind"))

    def uses(self) -> dict[str, tuple[int, float]]:
        """How often and when last each note was used, on any machine."""
        rows = self._db.execute("SELECT id, sum(count), max(last) FROM uses GROUP BY id")
        return {note_id: (count, last) for note_id, count, last in rows}

    def revision(self) -> str:
        """Changes whenever a note or a tombstone does."""
        row = self._db.execute("SELECT stamp FROM files WHERE folder = '/' AND path = 'revision'").fetchone()
        return str(row[0]) if row else ""

    def refresh(self, *, quick: bool = False) -> None:
        known = {path: (stamp, count) for path, stamp, count in self._db.execute("SELECT * FROM folders")}
        waiting, allowance = sorted({"", *known}), _QUICK_FILES
        for folder in waiting:
            # Taken before the listing, so that a change during it is seen next time.
            stamp = _stamp(os.path.join(self.bank.path, folder, ""))
            old_stamp, count = known.get(folder, ("", 0))
            if quick and folder and stamp == old_stamp and count > allowance:
                continue
            found, inside = _list(self.bank, folder)
            allowance -= len(found)
            waiting += [path for path in inside if path not in known]
            stored = dict(self._db.execute("SELECT path, stamp FROM files WHERE folder = ?", (folder,)))
            changed = [path for path in found | stored if found.get(path) != stored.get(path)]
            # In batches, so that a hook that is killed leaves less for the next.
            for first in range(0, len(changed), _BATCH):
                self._follow(changed[first : first + _BATCH])
            if stamp != old_stamp or len(found) != count:
                with db.transaction(self._db):
                    self._db.execute("REPLACE INTO folders VALUES (?, ?, ?)", (folder, stamp, len(found)))
                    self._db.execute("DELETE FROM folders WHERE stamp = ''")
        self._follow_pending_uses()

    def reread(self) -> None:
        """Read every file again, whatever its stamp says."""
        self._db.execute("UPDATE files SET stamp = 'unread' WHERE folder != '/'")
        self.refresh()

    def recheck(self, paths: Iterable[str]) -> bool:
        """Look at just these files, and say whether any had changed."""
        changed = [path for path in set(paths) if _stamp(os.path.join(self.bank.path, path)) != self._stored(path)]
        if changed:
            self._follow(changed)
        return bool(changed)

    def _select(self, where: str, *values: object, order: str = "path", limit: int = -1) -> list[Note]:
        doubt = "(SELECT doubt FROM doubts WHERE doubts.path = notes.path)"
        query = f"SELECT {_COLUMNS}, {doubt} FROM notes WHERE {where} AND {_ALIVE} ORDER BY {order} LIMIT {limit:d}"
        rows = self._db.execute(query, values)
        return [Note._make([*row[:-1], {notes.DOUBT: row[-1]} if row[-1] else {}]) for row in rows]

    def _stored(self, path: str) -> str:
        query = "SELECT stamp FROM files WHERE folder = ? AND path = ?"
        row = self._db.execute(query, (os.path.dirname(path), path)).fetchone()
        return str(row[0]) if row else ""

    def _mark(self, path: str, stamp: str) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", (os.path.dirname(path), path, stamp))
        if not stamp:
            self._db.execute("DELETE FROM files WHERE folder = ? AND path = ?", (os.path.dirname(path), path))

    def _follow(self, paths: list[str]) -> None:
        with db.transaction(self._db):
            for path in paths:
                self._mark(path, stamp := _stamp(os.path.join(self.bank.path, path)))
                if holds_notes(path):
                    self._follow_notes(path)
                elif path.startswith(USAGE):
                    self._follow_uses(path, self.bank.text(path))
                else:
                    self._db.execute("DELETE FROM tombstones WHERE path = ?", (path,))
                    if stamp:
                        stone = forgotten.read(self.bank, path)
                        self._db.execute("INSERT INTO tombstones VALUES (?, ?, ?, ?)", (path, *stone[:3]))
            self._db.execute("REPLACE INTO files VALUES ('/', 'revision', ?)", (os.urandom(8).hex(),))

    def _follow_notes(self, path: str) -> None:
        self._db.execute("DELETE FROM notes WHERE path = ?", (path,))
        self._db.execute("DELETE FROM doubts WHERE path = ?", (path,))
        for note in self.bank.read(path):
            if doubt := notes.doubt(note):
                self._db.execute("REPLACE INTO doubts VALUES (?, ?)", (path, doubt))
            row = (*note._replace(text=_masked(note.text))[:10], note.key)
            self._db.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", row)
        self._db.execute(f"UPDATE notes SET worth = {_WORTH} WHERE path = ?", (path,))

    def _follow_pending_uses(self) -> None:
        name = f"/{usage.PENDING}"
        if (stamp := _stamp(str(self.bank.local(usage.PENDING)))) != self._stored(name):
            with db.transaction(self._db):
                self._mark(name, stamp)
                self._follow_uses(name, usage.pending(self.bank))

    def _follow_uses(self, path: str, text: str) -> None:
        totals: dict[str, tuple[int, float]] = {}
        for moment, ids in usage.parse(text):
            for note_id in ids:
                count, last = totals.get(note_id, (0, 0.0))
                totals[note_id] = count + 1, max(last, moment)
        self._db.execute("DELETE FROM uses WHERE path = ?", (path,))
        self._db.executemany("INSERT INTO uses VALUES (?, ?, ?, ?)", [(path, id, *use) for id, use in totals.items()])
        self._db.execute(f"UPDATE notes SET worth = {_WORTH} WHERE id IN (SELECT id FROM uses WHERE path = ?)", (path,))


@contextmanager
def opened(bank: Bank, *, quick: bool = False) -> Iterator[Catalog]:
    """The catalog of `bank`, in step with its files."""
    bank.check_version()
    file = bank.local(FILE)
    for last_try in (False, True):
        is_ready = False
        try:
            with db.connect(file, SCHEMA) as connection:
                # Nothing here is worth the wait for a disk, and an erased note must leave no bytes behind.
                connection.execute("PRAGMA synchronous = OFF")
                connection.execute("PRAGMA secure_delete = ON")
                catalog = Catalog(bank, connection)
                catalog.refresh(quick=quick)
                is_ready = True
                yield catalog
                return
        except CorruptDatabase:
            for damaged in file.parent.glob(f"{FILE}.corrupt-*"):
                damaged.unlink(missing_ok=True)
            if is_ready or last_try:
                raise


def _masked(text: str) -> str:
    from memex.text.secrets import mask

    return mask(text)


def _stamp(file: str) -> str:
    try:
        return _stamp_of(os.lstat(file))
    except OSError:
        return ""


def _stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ctime_ns}:{status.st_size}"


def _list(bank: Bank, folder: str) -> tuple[dict[str, str], list[str]]:
    """The stamps of the files that matter in `folder`, and the folders inside it."""
    found, inside = {}, []
    prefix = f"{folder}/" if folder else ""
    ending = {FORGOTTEN: ".yaml", USAGE: ".tsv"}.get(folder)
    with suppress(OSError), os.scandir(os.path.join(bank.path, folder)) as entries:
        for entry in entries:
            path = prefix + entry.name
            if entry.name.startswith(".") or path == REPORTS or not _is_storable(path):
                continue
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode):
                inside.append(path)
            elif path.endswith(ending) if ending else holds_notes(path):
                found[path] = _stamp_of(status)
    return found, inside


def _is_storable(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
