"""When notes were used: read, found, recalled or said again. Being shown at the start does not count.

Uses wait on this machine, so that reading never changes a bank. `write_out` moves them to a file
in `usage/` that no other machine writes.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memex import files, paths
from memex.errors import StorageError
from memex.memory.storage import notes, pages
from memex.memory.storage.bank_folder import USAGE, Bank, load
from memex.session import marks

PENDING = "uses.tsv"
SIGN = "/banks/"
"""What a tool call that reads a note must hold."""


def record(bank: Bank, ids: Iterable[str]) -> None:
    """Notes that are recorded in one call count as used together."""
    if used := " ".join(dict.fromkeys(ids)):
        with suppress(OSError, StorageError), files.locked(bank.local("uses.lock"), timeout=1):
            files.append_private(bank.local(PENDING), f"{notes.timestamp(time.time())}\t{used}\n".encode())


def note_reads(mentions: Iterable[str]) -> None:
    """Count as used the notes whose files are named in these paths or shell commands. It never raises."""
    top = paths.data_dir() / "banks"
    for mention in mentions:
        for name, path in re.findall(rf"{SIGN}([\w.-]+)/([^\n\"'|;&<>]+?\.md)\b", mention)[:20]:
            # L0 is shown at every start, so reading it says nothing about any one entry.
            if path not in pages.KINDS and ".." not in f"{name}/{path}".split("/"):
                with suppress(OSError, ValueError):
                    bank = load(top / name)
                    record(bank, [note.id for note in bank.read(path)])


def note_search(project: str, session: str) -> None:
    """For the blocked gate, which asks whether the agent searched before it gave up."""
    for name in {session, "*"}:
        marks.renew(project, "searched", name)


def last_search(project: str, session: str = "*") -> float:
    """By this session, or by a command, which may have been this session's."""
    return max(marks.left_at(project, "searched", name) or 0.0 for name in (session, ""))


def write_out(bank: Bank) -> None:
    """Move pending uses into the bank, whose lock the caller holds."""
    with files.locked(bank.local("uses.lock")):
        if uses := pending(bank):
            path = f"{USAGE}/{time.strftime('%Y-%m')}-{_machine()}.tsv"
            bank.write(path, bank.text(path) + uses)
            bank.local(PENDING).unlink()


def parse(text: str) -> Iterator[tuple[float, list[str]]]:
    for line in text.splitlines():
        when, _, ids = line.partition("\t")
        if moment := notes.moment(when):
            yield moment, ids.split()


def pending(bank: Bank) -> str:
    try:
        return bank.local(PENDING).read_text(errors="replace")
    except FileNotFoundError:
        return ""


def _machine() -> str:
    # Random, since a host name can be private, and is often the same in two containers.
    file = paths.private_dir("memory") / "machine"
    if not file.exists():
        files.write_atomic(file, os.urandom(4).hex().encode())
    return notes.slug(file.read_text())
