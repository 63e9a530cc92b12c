"""Writing the table `replies`, from which `memex stats` counts. A failure here is logged and never raised."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memex import files, hosts
from memex.caller import Caller
from memex.errors import NotFound, StorageError
from memex.session import database, faults, similar_commands
from memex.store import refs, runs
from memex.text.budget import size, utf8
from memex.text.secrets import mask_command

USUAL_CAP = 30_000
"""The lowest cap that a host puts on shell output, for when the host is not known."""
RERUN_SECONDS = 600


@contextmanager
def bookkeeping() -> Iterator[None]:
    """A full, locked or read-only data folder is not logged, since the calls that need it report it."""
    with faults.contained("bookkeeping"), suppress(OSError, NotFound, StorageError):
        yield


@bookkeeping()
def note_digest(
    caller: Caller,
    command: str,
    ref: str | None,
    reply: str,
    bytes_in: int,
    *,
    would_show: int | None = None,
    failed: bool = False,
    lossless: bool = False,
) -> None:
    """Output that came back whole is not counted. A command that runs again is no miss of a `lossless` reply."""
    if size(reply) >= bytes_in and not lossless:
        return
    if ref:
        files.write_atomic(runs.load(ref).digest, utf8(reply))
    if would_show is None:
        host = caller.platform and hosts.get(caller.platform)
        would_show = host.would_show(bytes_in, failed) if host else min(bytes_in, USUAL_CAP)
    sizes = {"bytes_in": bytes_in, "would_show": would_show}
    _add(caller, "digest", size(reply), command=_masked(command), ref=ref, lossless=lossless, **sizes)


@bookkeeping()
def note_whole(caller: Caller, bytes_out: int) -> None:
    """Output that the agent got as it was. The net saving is a share of all output, this included."""
    _add(caller, "whole", bytes_out)


@bookkeeping()
def note_own_text(caller: Caller, bytes_out: int) -> None:
    """Tool lists, advice, redirects and search replies: text that the agent would not have had without memex."""
    _add(caller, "own", bytes_out)


@bookkeeping()
def note_read(caller: Caller, ref: str, bytes_out: int) -> None:
    """A follow-up read counts against the command whose digest was not enough."""
    ref = refs.parse(ref)[0]
    with database.connect() as connection:
        connection.execute("UPDATE replies SET reread = 1 WHERE ref = ? AND kind = 'digest'", (ref,))
        found = connection.execute("SELECT command FROM replies WHERE ref = ? LIMIT 1", (ref,)).fetchone()
    _add(caller, "read", bytes_out, command=found[0] if found else "", ref=ref)


@bookkeeping()
def note_rerun(ref: str) -> None:
    """The reply under `ref` was not enough, and the agent made its call again."""
    database.execute("UPDATE replies SET rerun = 1 WHERE ref = ? AND kind = 'digest'", ref)


@bookkeeping()
def note_command(caller: Caller, command: str) -> None:
    """Note a miss on each recent digest whose command is being run again with no edit in between."""
    again = similar_commands.core(_masked(command))
    recent = database.execute(
        "SELECT id, command FROM replies WHERE at > ? AND project = ? AND session IN (?, '')"
        " AND kind = 'digest' AND NOT settled AND NOT rerun AND (? OR NOT lossless)",
        *(time.time() - RERUN_SECONDS, caller.project.id, caller.session, "MEMEX_RAW=1" in command),
    )
    for row, earlier in recent:
        if again and similar_commands.core(earlier) == again:
            database.execute("UPDATE replies SET rerun = 1 WHERE id = ?", row)


@bookkeeping()
def note_edit(caller: Caller) -> None:
    since = time.time() - RERUN_SECONDS
    database.execute(
        "UPDATE replies SET settled = 1 WHERE at > ? AND project = ? AND NOT settled", since, caller.project.id
    )


def _add(caller: Caller, kind: str, bytes_out: int, **columns: object) -> None:
    row = {"at": time.time(), "project": caller.project.id, "session": caller.session, "kind": kind}
    row |= {"bytes_out": bytes_out, "command": "", "bytes_in": 0, "would_show": 0, **columns}
    database.execute(f"INSERT INTO replies ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())


def _masked(command: str) -> str:
    return utf8(mask_command(command[:4000])[:500]).decode()
