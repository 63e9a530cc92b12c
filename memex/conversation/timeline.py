"""One user's messages: storing each exactly once, and looking them up."""

import json
import sqlite3
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager

from memex import config, db, index
from memex.conversation import database, salience
from memex.conversation.message import TOOL, USER, Message, Stored, digest_of, is_variant, with_keys
from memex.index import database as kb_database
from memex.index import entries
from memex.search import terms

SOURCE = "conversation"
_PREFIX = "chat:"
_SHIFT = 32
_BATCH = 500
_NOTE_TURN = "INSERT OR IGNORE INTO turns VALUES (?, ?)"
_COLUMNS = ", ".join(Stored._fields)


@contextmanager
def opened(user: str) -> Iterator["Timeline"]:
    with database.connect() as connection:
        yield Timeline(connection, user)


def users() -> dict[str, int]:
    """How many messages each user has."""
    counts = "SELECT project, count(*) FROM documents WHERE kind = ? GROUP BY project"
    found = kb_database.use(lambda connection: connection.execute(counts, (index.MESSAGE,)).fetchall())
    return {project.removeprefix(_PREFIX): count for project, count in found if project.startswith(_PREFIX)}


def rebuild() -> int:
    """Index every user's messages anew from their originals, and count them."""
    database.empty(keep_views=True)
    search = config.load(index.SearchSettings)
    for user in (counts := users()):
        with opened(user) as line:
            if search.semantic:
                index.embed(line.scope, search.model)
    return sum(counts.values())


def project_of(user: str) -> str:
    """The private project under which the knowledge base keeps a user's messages."""
    return f"{_PREFIX}{user}"


class Timeline:
    """Each message is stored in the knowledge base before it gets a row here, so the rows can be made again."""

    def __init__(self, connection: sqlite3.Connection, user: str) -> None:
        self.connection, self.user = connection, user
        self.scope = index.Scope(projects=(project_of(user),), kinds=(index.MESSAGE,))
        select = "SELECT id, restored FROM users WHERE name = ?"
        while not (known := connection.execute(select, (user,)).fetchone()):
            connection.execute("INSERT OR IGNORE INTO users (name, restored) VALUES (?, 0)", (user,))
        self.number: int = known[0]
        self.first, self.last = self.number << _SHIFT, ((self.number + 1) << _SHIFT) - 1
        if not known[1]:
            self._restore()

    def commit(self, session: str, messages: Sequence[Message], turn: str = "") -> int | None:
        """Store those of `messages` that are new, all or none, and count them. None if `turn` was committed before."""
        turn = turn and digest_of(f"{session}\0{turn}")
        with db.transaction(self.connection):
            if turn and not self.connection.execute(_NOTE_TURN, (self.number, turn)).rowcount:
                return None
            keyed = with_keys(session, messages)
            known, new = self.ids(list(keyed)), {}
            taken = set(known.values())
            for key, message in keyed.items():
                if id := known.get(key) or self._seen_early(session, message, taken):
                    taken.add(id)
                    # Only the commit says whether the message's turn was a heartbeat.
                    settle = "UPDATE messages SET committed = 1, quiet = quiet OR ? WHERE id = ? AND NOT committed"
                    self.connection.execute(settle, (message.quiet, id))
                else:
                    new[key] = message
            return self._add(session, new, True, turn)

    def catch_up(self, session: str, messages: Sequence[Message]) -> list[int]:
        """The id of each message of a host's history. Those that were never committed are stored now."""
        keys = [message.key(session) for message in messages]
        ids = self.ids(keys)
        missing, taken = {}, set(ids.values())
        for key, message in zip(keys, messages, strict=True):
            if key not in ids and (original := self._original(session, message, taken)):
                ids[key] = original
                taken.add(original)
            elif key not in ids:
                missing[key] = message
        pending = list(missing.items())
        for start in range(0, len(pending), _BATCH):
            with db.transaction(self.connection):
                self._add(session, dict(pending[start : start + _BATCH]), False)
        ids |= self.ids(list(missing))
        return [ids[key] for key in keys]

    def ids(self, keys: Sequence[str]) -> dict[str, int]:
        found = "SELECT m.key, m.id FROM json_each(?) j CROSS JOIN messages m ON m.key = j.value AND m.user = ?"
        return dict(self.connection.execute(found, (json.dumps(keys), self.number)))

    def get(self, ids: Iterable[int]) -> list[Stored]:
        """Oldest first."""
        own = [id for id in ids if self.first <= id <= self.last]
        return self.select("id IN (SELECT value FROM json_each(?)) ORDER BY id", json.dumps(own))

    def with_refs(self, refs: Sequence[str]) -> list[Stored]:
        found = self.select("ref IN (SELECT value FROM json_each(?))", json.dumps(refs))
        return [row for row in found if self.first <= row.id <= self.last]

    def in_session(self, session: str, after: int, until: int | None = None, *, newest: int = -1) -> list[Stored]:
        span = max(after, self.first), until or self.last
        return self.select("session = ? AND id > ? AND id <= ? ORDER BY id DESC LIMIT ?", session, *span, newest)[::-1]

    def newest_session(self, start: str) -> str:
        """The session last spoken in, of those whose names begin with `start`."""
        found = "SELECT session FROM messages WHERE session BETWEEN ?1 AND ?1 || '~' ORDER BY +id DESC LIMIT 1"
        return str(next(self.connection.execute(found, (start,)), [""])[0])

    def newest_id(self) -> int:
        found = "SELECT max(id) FROM messages WHERE id BETWEEN ? AND ?"
        return int(self.connection.execute(found, (self.first, self.last)).fetchone()[0] or self.first)

    def select(self, where: str, *values: object) -> list[Stored]:
        rows = self.connection.execute(f"SELECT {_COLUMNS} FROM messages WHERE {where}", values)
        return list(map(Stored._make, rows))

    def _seen_early(self, session: str, message: Message, taken: Container[int]) -> int | None:
        """The id of this prompt, if it was stored during its turn with the host's additions around it."""
        rows = self._at_once(session, message, taken, committed=False) if message.role == USER else []
        text = entries.clean(message.text).strip() if rows else ""
        return next((row.id for row in rows if text and text in row.text), None)

    def _original(self, session: str, message: Message, taken: Container[int]) -> int | None:
        """The committed message that a host has since trimmed, pruned or decorated into `message`."""
        if not (found := self._at_once(session, message, taken, committed=True)):
            return None
        text = entries.clean(message.text)
        same = [row for row in found if is_variant(row.text, text)]
        pruned = [row for row in found if message.role == TOOL and len(text) < len(row.text) // 4]
        return next((row.id for row in (*same, *pruned)), None)

    def _at_once(self, session: str, message: Message, taken: Container[int], *, committed: bool) -> list[Stored]:
        """The messages of its role and time that are not `taken`. Parallel tool calls may share a time."""
        where = "user = ? AND at = ? AND +session = ? AND role = ? AND committed = ? ORDER BY +id"
        rows = self.select(where, self.number, message.at, session, message.role, committed) if message.at else []
        return [row for row in rows if row.id not in taken]

    def _add(self, session: str, messages: dict[str, Message], committed: bool, turn: str = "") -> int:
        known, now = self.ids(list(messages)), time.time_ns()
        new = [(key, message) for key, message in messages.items() if key not in known]
        drafts = []
        for position, (key, message) in enumerate(new):
            text = entries.clean(message.text)
            speaker = entries.label(message.speaker) or ("" if message.role == TOOL else salience.speaker_in(text))
            meta = {"session": session, "order": now + position, "role": message.role, "speaker": speaker}
            meta |= {"at": message.at or now / 1e9, "size": message.tokens, "quiet": message.quiet}
            # Only a turn's last message names it, so a turn that a crash cut short is not taken for whole.
            meta |= {"committed": committed, "turn": turn if position == len(new) - 1 else ""}
            drafts.append(index.Draft(project_of(self.user), f"message/{key}", SOURCE, index.MESSAGE, "", text, meta))
        self._insert(zip(index.put_many(drafts), (draft.text for draft in drafts), strict=True))
        return len(new)

    def _insert(self, documents: Iterable[tuple[index.Document, str]]) -> None:
        execute, note_subject = self.connection.execute, "INSERT OR IGNORE INTO subjects VALUES (?, ?)"
        for id, (document, text) in enumerate(documents, self.newest_id() + 1):
            meta = document.meta
            fresh = sum(execute(note_subject, (self.number, stem)).rowcount for stem in salience.subjects(text))
            row = Stored(
                *(id, _key(document), document.ref),
                *(meta["session"], meta["role"], meta["speaker"], meta["at"], meta["size"]),
                *(salience.salience(meta["role"], text, fresh), meta["quiet"], text),
            )
            insert = f"INSERT INTO messages (user, committed, {_COLUMNS}) VALUES (?, ?{', ?' * len(row)})"
            execute(insert, (self.number, meta["committed"], *row))
            execute("INSERT INTO words (rowid, body) VALUES (?, ?)", (id, terms.index_text(f"{row.speaker}\n{text}")))
            if meta["turn"]:
                execute(_NOTE_TURN, (self.number, meta["turn"]))

    def _restore(self) -> None:
        """If this is interrupted, the next caller goes on from there."""
        documents = sorted(index.documents(self.scope), key=lambda document: document.meta["order"])
        for start in range(0, len(documents), _BATCH):
            batch = documents[start : start + _BATCH]
            with db.transaction(self.connection):
                known = self.ids(list(map(_key, batch)))
                self._insert((each, index.read(each.ref).text) for each in batch if _key(each) not in known)
        self.connection.execute("UPDATE users SET restored = 1 WHERE id = ?", (self.number,))


def _key(document: index.Document) -> str:
    return document.origin.rpartition("/")[2]
