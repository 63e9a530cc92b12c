"""The ledger of what memex kept out of context, and of what it put in."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from memex.session import database, similar_commands
from memex.text.secrets import mask_command

RERUN_SECONDS = 600
TURN_BYTES = 8000
"""In recorded conversations, one more turn costs about as much as this many bytes carried to the end."""


def net(before: int, after: int, standing: int, charged: int) -> float:
    """The share of tool output that was saved, after memex's own text and the cost of its misses."""
    return 1 - (after + standing + charged) / before if before else 0.0


@dataclass(frozen=True)
class Entry:
    project: str
    session: str
    kind: Literal["digest", "read", "own", "whole"]
    """`digest` is any replaced output, and `whole` is output that was left as it was."""
    bytes_out: int
    command: str = ""
    ref: str | None = None
    bytes_in: int = 0
    would_show: int = 0
    at: float = 0.0
    reread: bool = False
    rerun: bool = False
    lossless: bool = False
    """Nothing was chosen, so running its command again is a miss only if that asks for the raw output."""


@dataclass
class Totals:
    digests: int = 0
    bytes_in: int = 0
    would_show: int = 0
    digest_bytes: int = 0
    read_bytes: int = 0
    own_bytes: int = 0
    whole_bytes: int = 0
    reread: int = 0
    rerun: int = 0
    missed: int = 0

    @property
    def kept_out(self) -> int:
        """Negative where memex showed more than the host would have."""
        return self.would_show - self.digest_bytes - self.read_bytes - self.own_bytes

    @property
    def before(self) -> int:
        return self.would_show + self.whole_bytes

    @property
    def after(self) -> int:
        return self.digest_bytes + self.whole_bytes

    @property
    def net(self) -> float:
        return net(self.before, self.after, self.own_bytes, self.read_bytes + self.missed * TURN_BYTES)

    @property
    def miss_rate(self) -> float:
        return self.missed / self.digests if self.digests else 0.0

    def add(self, entry: Entry) -> None:
        if entry.kind == "digest":
            self.digests += 1
            self.bytes_in += entry.bytes_in
            self.would_show += entry.would_show
            self.digest_bytes += entry.bytes_out
            self.reread += entry.reread
            self.rerun += entry.rerun
            self.missed += entry.reread or entry.rerun
        elif entry.kind == "read":
            self.read_bytes += entry.bytes_out
        elif entry.kind == "whole":
            self.whole_bytes += entry.bytes_out
        else:
            self.own_bytes += entry.bytes_out


def record(entry: Entry) -> None:
    command = mask_command(entry.command[:4000])[:500].encode(errors="replace").decode()
    with database.connect(database.HOOK_TIMEOUT) as connection:
        if entry.kind == "read":
            # A follow-up counts against the command whose digest was not enough.
            missed = "UPDATE replies SET reread = 1 WHERE ref = ? AND kind = 'digest'"
            connection.execute(missed, (entry.ref,))
            row = connection.execute("SELECT command FROM replies WHERE ref = ? LIMIT 1", (entry.ref,)).fetchone()
            command = row[0] if row else ""
        connection.execute(
            "INSERT INTO replies (at, project, session, kind, command, ref, bytes_in, would_show, bytes_out, lossless)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                entry.at or time.time(),
                *(entry.project, entry.session, entry.kind, command, entry.ref),
                *(entry.bytes_in, entry.would_show, entry.bytes_out, entry.lossless),
            ),
        )


def mark_reruns(project: str, session: str, command: str) -> None:
    """Note a miss on each recent digest whose command is being run again with no edit in between."""
    again = similar_commands.core(mask_command(command[:4000])[:500])
    with database.connect(database.HOOK_TIMEOUT) as connection:
        recent = connection.execute(
            "SELECT id, command FROM replies WHERE at > ? AND project = ? AND session IN (?, '')"
            " AND kind = 'digest' AND NOT settled AND NOT rerun AND (? OR NOT lossless)",
            (time.time() - RERUN_SECONDS, project, session, "MEMEX_RAW=1" in command),
        )
        same = [(row,) for row, earlier in recent.fetchall() if again and similar_commands.core(earlier) == again]
        connection.executemany("UPDATE replies SET rerun = 1 WHERE id = ?", same)


def mark_asked_again(ref: str) -> None:
    with database.connect(database.HOOK_TIMEOUT) as connection:
        connection.execute("UPDATE replies SET rerun = 1 WHERE ref = ? AND kind = 'digest'", (ref,))


def settle(project: str) -> None:
    """A file was edited."""
    with database.connect(database.HOOK_TIMEOUT) as connection:
        connection.execute(
            "UPDATE replies SET settled = 1 WHERE at > ? AND project = ? AND NOT settled",
            (time.time() - RERUN_SECONDS, project),
        )


def entries(*, since: float = 0.0, project: str | None = None, session: str | None = None) -> list[Entry]:
    """Oldest first."""
    with database.connect() as connection:
        rows = connection.execute(
            "SELECT project, session, kind, bytes_out, command, ref, bytes_in, would_show, at, reread, rerun"
            " FROM replies WHERE at >= ?1 AND (?2 IS NULL OR project = ?2) AND (?3 IS NULL OR session = ?3)"
            " ORDER BY at",
            (since, project, session),
        )
        return [Entry(*row) for row in rows]


def total(some: Iterable[Entry]) -> Totals:
    return totals_by(lambda _: "", some).get("", Totals())


def totals_by(key: Callable[[Entry], str], some: Iterable[Entry]) -> dict[str, Totals]:
    groups: defaultdict[str, Totals] = defaultdict(Totals)
    for entry in some:
        groups[key(entry)].add(entry)
    return dict(groups)


def day_of(entry: Entry) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(entry.at))


def program_of(entry: Entry) -> str:
    return similar_commands.short_name(entry.command)
