"""What happened in one conversation, as far as a recap needs it: the table `events`."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from memex import db
from memex.session import database
from memex.text.budget import clip
from memex.text.secrets import mask

Kind = Literal["prompt", "edit", "todo", "failure", "ref"]
_LONGEST = 20_000
_TIMEOUT = 0.5
_execute = partial(database.execute, timeout=_TIMEOUT)
_OF_KIND = "FROM events WHERE project = ? AND session = ? AND kind = ?"


class Happening(NamedTuple):
    key: str
    """A later one of the same kind and key takes its place."""
    text: str = ""
    ref: str | None = None


@dataclass(frozen=True)
class History:
    project: str
    session: str

    def add(self, kind: Kind, *happenings: Happening, replace_all: bool = False) -> None:
        whose = (self.project, self.session, kind)
        rows = [(*whose, time.time(), _safe(key), _safe(text), ref) for key, text, ref in happenings]
        with database.connect(_TIMEOUT) as connection, db.transaction(connection):
            if replace_all:
                connection.execute(f"DELETE {_OF_KIND}", whose)
            connection.executemany(
                "INSERT INTO events (project, session, kind, at, key, text, ref) VALUES (?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET at = excluded.at, ref = excluded.ref,"
                " text = coalesce(nullif(excluded.text, ''), text)",
                rows,
            )

    def remove(self, kind: Kind, key: str) -> None:
        _execute(f"DELETE {_OF_KIND} AND key = ?", self.project, self.session, kind, _safe(key))

    def of(self, kind: Kind) -> list[Happening]:
        """Oldest first. A prompt or a to-do keeps its first place; the rest go by when they last happened."""
        order = "id" if kind in ("prompt", "todo") else "at, id"
        rows = _execute(f"SELECT key, text, ref {_OF_KIND} ORDER BY {order}", self.project, self.session, kind)
        return list(map(Happening._make, rows))


def recent_failures() -> list[str]:
    """The commands that failed in the last day, in any conversation, and have not passed since."""
    query = "SELECT key FROM events WHERE kind = 'failure' AND at > ? ORDER BY at DESC LIMIT 50"
    return [key for (key,) in _execute(query, time.time() - 86_400)]


def _safe(text: str) -> str:
    return clip(mask(clip(text, 2 * _LONGEST)), _LONGEST)
