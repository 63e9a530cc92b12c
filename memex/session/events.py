"""What happened in a conversation, as far as a recap after compaction needs it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memex import db
from memex.session import database
from memex.text.budget import clip
from memex.text.secrets import mask

Kind = Literal["prompt", "edit", "todo", "failure", "ref"]
_LONGEST = 20_000
_TIMEOUT = 0.5


@dataclass(frozen=True)
class Happening:
    kind: Kind
    key: str
    """A later one of the same kind and key takes its place."""
    text: str = ""
    ref: str | None = None


@dataclass(frozen=True)
class History:
    project: str
    session: str

    def add(self, *happenings: Happening, clearing: Kind | None = None) -> None:
        rows = [(*self._who, time.time(), h.kind, _safe(h.key), _safe(h.text), h.ref) for h in happenings]
        with database.connect(_TIMEOUT) as connection, db.transaction(connection):
            connection.execute(
                "DELETE FROM events WHERE project = ? AND session = ? AND kind = ?", (*self._who, clearing)
            )
            connection.executemany(
                "INSERT INTO events (project, session, at, kind, key, text, ref) VALUES (?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET at = excluded.at, ref = excluded.ref,"
                " text = coalesce(nullif(excluded.text, ''), text)",
                rows,
            )

    def remove(self, kind: Kind, keys: Sequence[str]) -> None:
        with database.connect(_TIMEOUT) as connection:
            connection.executemany(
                "DELETE FROM events WHERE project = ? AND session = ? AND kind = ? AND key = ?",
                [(*self._who, kind, _safe(key)) for key in keys],
            )

    def of(self, kind: Kind) -> list[Happening]:
        """Oldest first. A prompt or a to-do keeps its first place; the rest go by when they last happened."""
        order = "id" if kind in ("prompt", "todo") else "at, id"
        with database.connect(_TIMEOUT) as connection:
            query = f"SELECT key, text, ref FROM events WHERE project = ? AND session = ? AND kind = ? ORDER BY {order}"
            return [Happening(kind, *row) for row in connection.execute(query, (*self._who, kind))]

    @property
    def _who(self) -> tuple[str, str]:
        return self.project, self.session


def recent_failures() -> list[str]:
    """The commands that failed in the last day, in any conversation, and have not passed since."""
    with database.connect(_TIMEOUT) as connection:
        query = "SELECT key FROM events WHERE kind = 'failure' AND at > ? ORDER BY at DESC LIMIT 50"
        return [key for (key,) in connection.execute(query, (time.time() - 86_400,))]


def _safe(text: str) -> str:
    return clip(mask(clip(text, 2 * _LONGEST)), _LONGEST)
