"""Taking a forgotten note out of a bank's history.

The history is exported, filtered and imported again. Dates and authors stay as they were, so two
machines that erase the same note from the same commits arrive at the same new ones.
"""

import codecs
import io
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from memex.memory.storage import pages
from memex.memory.storage.bank_folder import FORGOTTEN, Bank, holds_notes, parse
from memex.memory.storage.tombstones import Tombstone
from memex.text.budget import utf8
from memex.text.encoding import decode


class _Command(NamedTuple):
    line: bytes
    data: bytes | None = None
    """What follows a `data` line."""


def erase(bank: Bank, stones: list[Tombstone]) -> None:
    """Rewrite all of the history without the notes of `stones`. The caller holds the lock, and has committed."""
    git = bank.git
    exported = git.run("fast-export", "--all", "--signed-tags=strip", "--reencode=yes")
    commands = list(_commands(exported))
    stones = _with_copies(commands, stones)
    remove_mentions(bank, stones)
    git.run("fast-import", "--force", "--quiet", stdin=b"".join(_filter(commands, stones)))
    git.run_on_files("reset", "--quiet", "--mixed")
    for name in ("ORIG_HEAD", "FETCH_HEAD"):
        (bank.path / ".git" / name).unlink(missing_ok=True)
    git.run("reflog", "expire", "--expire=now", "--all")
    git.run("gc", "--quiet", "--prune=now")


def remove_mentions(bank: Bank, stones: list[Tombstone], folder: str = "") -> None:
    """Take the lines that name these notes out of hubs and reports, where a link's title would give them away."""
    for file in (bank.path / folder).rglob("*.md"):
        if file.is_file() and not file.is_symlink():
            path, data = file.relative_to(bank.path).as_posix(), file.read_bytes()
            if (cleaned := without_mentions(data, stones)) != data:
                bank.write(path, decode(cleaned))


def _commands(stream: bytes) -> Iterator[_Command]:
    reader = io.BytesIO(stream)
    for line in reader:
        yield _Command(line, reader.read(int(line[5:])) if line.startswith(b"data ") else None)


def _with_copies(commands: list[_Command], stones: list[Tombstone]) -> list[Tombstone]:
    """Another machine may have kept the same text under an id of its own, and linked to that."""
    blobs, found = _blobs(commands), {stone.id: stone for stone in stones}
    for mark, path in {version for command in commands if (version := _version(command))}:
        for note in parse(blobs.get(mark, b""), path, 0) if holds_notes(path) else ():
            for stone in stones:
                if stone.covers(note):
                    found.setdefault(note.id, stone._replace(id=note.id))
    return list(found.values())


def _blobs(commands: list[_Command]) -> dict[bytes, bytes]:
    return {
        mark.line.split()[1]: data.data or b""
        for start, mark, data in zip(commands, commands[1:], commands[2:], strict=False)
        if start.line == b"blob\n"
    }


def _filter(commands: list[_Command], stones: list[Tombstone]) -> Iterator[bytes]:
    blobs = _blobs(commands)
    versions = {version for command in commands if (version := _version(command))}
    # A note that was edited by hand has earlier versions with other words, all at its path.
    doomed = {path for mark, path in versions if _is_buried(blobs.get(mark, b""), path, stones)}
    page_of = {mark: path for mark, path in versions if path in pages.KINDS}
    kept = {mark for mark, path in versions if path.startswith(f"{FORGOTTEN}/")}
    mark = b""
    for command in commands:
        if command.line.startswith(b"mark "):
            mark = command.line.split()[1]
        if command.data is not None:
            data = command.data
            if mark in page_of:
                data = _without_entries(data, page_of[mark], stones)
            if mark in blobs and mark not in kept:
                data = without_mentions(data, stones)
            yield b"data %d\n%b" % (len(data), data)
        elif not (version := _version(command)) or version[1] not in doomed:
            yield command.line


def _version(command: _Command) -> tuple[bytes, str] | None:
    """The blob and path of a line that writes a file."""
    if not command.line.startswith(b"M "):
        return None
    _, _, mark, path = command.line.rstrip(b"\n").split(b" ", 3)
    if path.startswith(b'"'):
        path = codecs.decode(path[1:-1], "unicode_escape").encode("latin-1")
    return mark, os.fsdecode(path)


def _is_buried(data: bytes, path: str, stones: list[Tombstone]) -> bool:
    if path in pages.KINDS or not holds_notes(path):
        return False
    return any(stone.covers(note) for note in parse(data, path, 0) for stone in stones)


def _without_entries(data: bytes, page: str, stones: list[Tombstone]) -> bytes:
    content = decode(data).replace("\r\n", "\n")
    cleaned = pages.remove(content, page, lambda note: any(stone.covers(note) for stone in stones))
    return data if cleaned == content else utf8(cleaned)


def without_mentions(data: bytes, stones: list[Tombstone]) -> bytes:
    """Without the lines that link to one of the notes, or that quote it in a report."""
    for stone in stones:
        if (name := stone.id.encode()) in data:
            link = re.compile(rb"[-/(]%b\.md|\[#%b\]" % (re.escape(name), re.escape(name)))
            data = b"".join(line for line in data.splitlines(keepends=True) if not link.search(line))
    return data
