"""A bank's notes, cached in a small database that follows its files. It can be deleted at any time.

Only files whose size or times changed are read. Even looking at 10,000 files takes a third of a
hook's time, so a quick look skips most folders that have gained and lost no file. Any other use
looks at everything.
"""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from memex import db
from memex.errors import CorruptDatabase, StorageError
from memex.memory.similarity import Entry, Subjects, spellings
from memex.memory.storage import notes, pages, tombstones, usage
from memex.memory.storage.bank_folder import FORGOTTEN, REPORTS, USAGE, Bank, holds_notes
from memex.memory.storage.notes import Note
from memex.text.budget import utf8

FILE = "notes.sqlite"
_QUICK_FILES = 600
_BATCH = 1000
_DAY = 86_400
_FIELDS = Note._fields[:-1]
_COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)
_INDEXED = ("id", "path", "key", "rank", "worth", "in_force")
_ALIVE = """NOT EXISTS (SELECT 1 FROM tombstones t WHERE t.id = notes.id) AND NOT EXISTS
    (SELECT 1 FROM tombstones t WHERE t.key IN (notes.key, notes.fingerprint) AND t.forgotten >= notes.rank)"""
_CREDIT = {"use": 7 * _DAY, "most uses": 12, "decision": 14 * _DAY, "pinned": 1e12}
# Only some facts fit at the start, so they are sorted by when they were last said or used, plus these credits.
_WORTH = f"""pinned * {_CREDIT["pinned"]} + (kind = '{notes.DECISION}') * {_CREDIT["decision"]} + coalesce(
    (SELECT max(max(last), notes.rank) + min(sum(count), {_CREDIT["most uses"]}) * {_CREDIT["use"]}
    FROM uses WHERE uses.id = notes.id), rank)"""
_SHOWN = "in_force AND path NOT LIKE 'archive/%'"


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT, files INTEGER) WITHOUT ROWID",
        "CREATE TABLE files (folder TEXT, path TEXT, stamp TEXT, PRIMARY KEY (folder, path)) WITHOUT ROWID",
        f"CREATE TABLE notes ({_COLUMNS}, doubt, heir, key, fingerprint, rank, in_force, words, worth)",
        "CREATE TABLE words (word, rank, note, PRIMARY KEY (word, rank, note)) WITHOUT ROWID",
        "CREATE TABLE tombstones (path, id, key, forgotten)",
        "CREATE TABLE uses (path, id, count, last)",
        *(f"CREATE INDEX notes_{name} ON notes ({name})" for name in _INDEXED),
        "CREATE INDEX notes_kind ON notes (kind, rank)",
        *(f"CREATE INDEX tombstones_{name} ON tombstones ({name})" for name in ("id", "key")),
        *(f"CREATE INDEX uses_{name} ON uses ({name})" for name in ("id", "path")),
    ):
        connection.execute(statement)


SCHEMA = db.Schema([_create])


class NoteCache:
    """Its notes have their secrets masked and lack most front matter. To change one, take it from `stored`."""

    def __init__(self, bank: Bank, connection: sqlite3.Connection) -> None:
        self.bank = bank
        self.unread: list[str] = []
        """The files and folders that could not be read."""
        self._db = connection

    def every(self) -> list[Note]:
        """All notes but the generated routes, oldest first."""
        return self._select("id NOT LIKE ?", f"{notes.HUB_ROUTE}%", order="rank")

    def with_id(self, note_id: str) -> list[Note]:
        return self._select("id = ?", note_id, order="in_force DESC, rank DESC")

    def stored(self, note_id: str) -> list[Note]:
        """The notes with this id as their files have them."""
        paths = dict.fromkeys(note.path for note in self.with_id(note_id))
        return [note for path in paths for note in self.bank.read(path) if note.id == note_id]

    def with_key(self, key: str) -> list[Note]:
        return self._select("key = ?", key, order="in_force DESC, rank DESC")

    def in_file(self, path: str) -> list[Note]:
        return self._select("path = ?", path, order="rowid")

    def heir_of(self, note_id: str) -> str:
        """The id of the note that took this one's place, if one did."""
        return str(self._db.execute("SELECT min(heir) FROM notes WHERE id = ?", (note_id,)).fetchone()[0] or "")

    def replaced_by(self, note_id: str) -> list[Note]:
        return self._select("heir = ?", note_id)

    def newest(self, kind: str, limit: int, *, branch: str | None = None) -> list[Note]:
        where = "kind = ?1 AND heir = '' AND (?2 IS NULL OR branch IN (?2, ''))"
        return self._select(where, kind, branch, order="rank DESC, rowid DESC", limit=limit)

    def rules(self, limit: int) -> list[Note]:
        return self._select(f"kind = ? AND +{_SHOWN}", notes.RULE, order="rank DESC, rowid", limit=limit)

    def facts(self, limit: int) -> list[Note]:
        """Claims other than rules: the pinned and most useful ones, then the newest."""
        where = f"+kind != '{notes.RULE}' AND +{_SHOWN}"
        found = (note for by in ("worth", "rank") for note in self._select(where, order=f"{by} DESC", limit=limit))
        return list({(note.path, note.text): note for note in found}.values())

    def latest(self) -> float:
        """The highest rank of any note or tombstone."""
        query = "SELECT (SELECT max(rank) FROM notes), (SELECT max(forgotten) FROM tombstones)"
        return float(max(rank or 0 for rank in self._db.execute(query).fetchone()))

    def counts(self) -> dict[str, int]:
        own = f"id NOT LIKE '{notes.HUB_ROUTE}%' AND {_ALIVE}"
        return dict(self._db.execute(f"SELECT kind, count(DISTINCT id) FROM notes WHERE {own} GROUP BY kind"))

    def revision(self) -> str:
        """Changes whenever a note or a tombstone does."""
        return self._stored("/revision")

    def total(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM notes WHERE in_force = 1").fetchone()[0])

    def frequency(self, word: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM words WHERE word = ?", (word,)).fetchone()[0])

    def holding(self, word: str, after: float, limit: int) -> list[Entry]:
        query = f"""SELECT id, notes.rank, notes.words FROM words CROSS JOIN notes ON notes.rowid = note
            WHERE word = ? AND words.rank > ? AND {_ALIVE} ORDER BY words.rank DESC LIMIT ?"""
        return list(map(Entry._make, self._db.execute(query, (word, after, limit))))

    def notes_of(self, entry: Entry) -> list[Note]:
        return self._select("id = ? AND rank = ? AND words = ? AND in_force", *entry)

    def refresh(self, *, quick: bool = False) -> None:
        known = {path: (stamp, count) for path, stamp, count in self._db.execute("SELECT * FROM folders")}
        waiting, allowance = sorted({"", *known}), _QUICK_FILES
        for folder in waiting:
            # Taken before the listing, so that a change during it is seen next time.
            stamp = _stamp(os.path.join(self.bank.path, folder, ""))
            old_stamp, count = known.get(folder, ("", 0))
            if quick and folder and stamp == old_stamp and count > allowance:
                continue
            try:
                found, inside = _list(self.bank, folder)
            except OSError:
                self.unread.append(folder or ".")
                continue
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
        with suppress(OSError):
            self._follow_pending_uses()

    def freeze(self) -> None:
        """From here on, answer from one state of the bank, whatever other processes write."""
        self._db.execute("BEGIN")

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
        query = (
            f"SELECT {_COLUMNS}, doubt, words FROM notes WHERE {where} AND {_ALIVE} ORDER BY {order} LIMIT {limit:d}"
        )
        rows = self._db.execute(query, values)
        return [Note._make([*fields, {notes.DOUBT: doubt, notes.WORDS: words or ""}]) for *fields, doubt, words in rows]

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
                    try:
                        self._follow_notes(path)
                    except OSError:
                        self.unread.append(path)
                        self._mark(path, "unread")
                elif path.startswith(USAGE):
                    self._follow_uses(path, self.bank.text(path))
                else:
                    self._db.execute("DELETE FROM tombstones WHERE path = ?", (path,))
                    if stamp:
                        stone = tombstones.parse(path, self.bank.text(path))
                        self._db.execute("INSERT INTO tombstones VALUES (?, ?, ?, ?)", (path, *stone[:3]))
            self._mark("/revision", os.urandom(8).hex())

    def _follow_notes(self, path: str) -> None:
        from memex.text.secrets import mask  # a start hook loads this only if a note has changed

        rows = self._db.execute("SELECT rowid, id, created, rank, words FROM notes WHERE path = ?", (path,)).fetchall()
        stale = [(word, rank, row) for row, _, _, rank, words in rows for word in (words or "").split()]
        self._db.executemany("DELETE FROM words WHERE word = ? AND rank = ? AND note = ?", stale)
        self._db.execute("DELETE FROM notes WHERE path = ?", (path,))
        found = self.bank.read(path)
        for note in pages.dated(found, {row[1]: row[2] for row in rows}) if path in pages.KINDS else found:
            shown, in_force = note._replace(text=mask(note.text)), notes.is_in_force(note)
            words = " ".join(spellings(shown.text)) if note.is_claim else None
            marks = (notes.doubt(note), "".join(notes.heirs(note)[:1]), *tombstones.keys_of(note.text))
            values = (*shown[: len(_FIELDS)], *marks, note.rank, in_force, words, 0)
            row = self._db.execute(f"INSERT INTO notes VALUES ({', '.join('?' * len(values))})", values).lastrowid
            if words and in_force:
                self._db.executemany("INSERT INTO words VALUES (?, ?, ?)", [(w, note.rank, row) for w in words.split()])
        self._db.execute(f"UPDATE notes SET worth = {_WORTH} WHERE path = ?", (path,))

    def _follow_pending_uses(self) -> None:
        name = f"/{usage.PENDING}"
        if (stamp := _stamp(self.bank.local(usage.PENDING))) != self._stored(name):
            with db.transaction(self._db):
                self._mark(name, stamp)
                self._follow_uses(name, usage.pending(self.bank))

    def _follow_uses(self, path: str, text: str) -> None:
        uses = sorted((note_id, moment) for moment, ids in usage.parse(text) for note_id in ids)
        counts, last = Counter(note_id for note_id, _ in uses), dict(uses)
        self._db.execute("DELETE FROM uses WHERE path = ?", (path,))
        self._db.executemany("INSERT INTO uses VALUES (?, ?, ?, ?)", [(path, id, counts[id], last[id]) for id in last])
        self._db.execute(f"UPDATE notes SET worth = {_WORTH} WHERE id IN (SELECT id FROM uses WHERE path = ?)", (path,))


@contextmanager
def opened(bank: Bank, *, quick: bool = False) -> Iterator[NoteCache]:
    """The cache of `bank`, in step with its files."""
    bank.check_version()
    with ExitStack() as stack:
        try:
            cache = stack.enter_context(_on_disk(bank, quick))
        except (StorageError, OSError):
            # The disk is full or read-only, or the file was damaged. The notes can be read all the same.
            connection = stack.enter_context(closing(sqlite3.connect(":memory:", isolation_level=None)))
            _create(connection)
            (cache := NoteCache(bank, connection)).refresh()
        yield cache


@contextmanager
def _on_disk(bank: Bank, quick: bool) -> Iterator[NoteCache]:
    if not (file := bank.local(FILE)).exists():
        # An earlier release's cache would keep the text of notes that are erased from now on.
        for earlier in file.parent.glob("catalog.sqlite*"):
            earlier.unlink()
    try:
        with db.connect(file, SCHEMA) as connection:
            # It can be rebuilt, so no write waits for the disk. An erased note must leave no bytes behind.
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("PRAGMA secure_delete = ON")
            (cache := NoteCache(bank, connection)).refresh(quick=quick)
            yield cache
    except CorruptDatabase:
        for damaged in file.parent.glob(f"{FILE}.corrupt-*"):
            damaged.unlink(missing_ok=True)
        raise


class NoteCaches:
    """The caches of the banks that someone sees, taken together."""

    def __init__(self, each: Sequence[NoteCache], unread: Sequence[str] = ()) -> None:
        self.each = each
        self.unread = unread
        """A sentence on each bank that could not be read."""

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.each)

    def latest(self) -> float:
        return max((known.latest() for known in self.each), default=0.0)

    def find(self, note_id: str) -> tuple[Bank, Note] | None:
        return next(((known.bank, note) for known in self.each for note in known.with_id(note_id)), None)

    def last_heir(self, note_id: str) -> str:
        """The note that stands in this one's place now, which may be itself."""
        line = [note_id]
        while (heir := max(known.heir_of(line[-1]) for known in self.each)) and heir not in line and self.find(heir):
            line.append(heir)
        return line[-1]


@contextmanager
def all_opened(banks: Iterable[Bank], *, quick: bool = False) -> Iterator[NoteCaches]:
    """One bank that cannot be read does not hide the others."""
    with ExitStack() as stack:
        each, unread = [], []
        for bank in banks:
            try:
                each.append(stack.enter_context(opened(bank, quick=quick)))
            except (StorageError, OSError) as error:
                unread.append(f"The notes of the bank {bank.name} could not be read: {str(error).rstrip('.')}.")
        for known in (known for known in each if known.unread):
            unread.append(f"In the bank {known.bank.name}, {', '.join(known.unread[:3])} could not be read.")
        yield NoteCaches(each, unread)


def _stamp(file: str | Path) -> str:
    try:
        status = os.lstat(file)
    except OSError:
        return ""
    return f"{status.st_ctime_ns}:{status.st_size}"


def _list(bank: Bank, folder: str) -> tuple[dict[str, str], list[str]]:
    """The stamps of the files that matter in `folder`, and the folders inside it."""
    found, inside = {}, []
    prefix = f"{folder}/" if folder else ""
    ending = {FORGOTTEN: ".yaml", USAGE: ".tsv"}.get(folder)
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(os.path.join(bank.path, folder)) as entries:
        for entry in entries:
            path = prefix + entry.name
            # SQLite cannot store a name that is not valid UTF-8.
            if entry.name.startswith(".") or path == REPORTS or utf8(path).decode() != path:
                continue
            if entry.is_dir(follow_symlinks=False):
                inside.append(path)
            elif path.endswith(ending) if ending else holds_notes(path):
                found[path] = _stamp(entry.path)
    return found, inside
