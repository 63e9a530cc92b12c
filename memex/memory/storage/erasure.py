"""Taking a forgotten note out of a bank's files and history.

The history is exported, filtered and imported again. Dates and authors stay as they were, so two
machines that erase the same note from the same commits arrive at the same new ones.
"""

import codecs
import io
import os
import re
from collections.abc import Iterator

from memex.memory.storage import pages
from memex.memory.storage.bank_folder import FORGOTTEN, Bank, as_text, parse
from memex.memory.storage.notes import Note
from memex.memory.storage.tombstones import Tombstone
from memex.text.budget import utf8
from memex.text.encoding import decode

_Command = tuple[bytes, bytes | None]
"""A line of git's export and, after a `data` line, that data."""


def erase(bank: Bank, stones: list[Tombstone], message: str) -> None:
    """Commit the bank without the notes of `stones`, and rewrite its history likewise. The caller holds the lock."""
    # A copy in a hidden folder, such as an editor's trash, is in the history too.
    for file in list(bank.path.rglob("*.md")):
        for note in bank.read(file.relative_to(bank.path).as_posix()):
            if any(stone.covers(note) for stone in stones):
                bank.remove(note)
    remove_mentions(bank, stones)
    if not (bank.path / ".git").exists():
        return
    bank.commit(message)
    git = bank.git
    export = io.BytesIO(git.run("fast-export", "--all", "--signed-tags=strip", "--reencode=yes"))
    commands = [(line, export.read(int(line[5:])) if line.startswith(b"data ") else None) for line in export]
    blobs = {
        mark.split()[1]: data or b""
        for (start, _), (mark, _), (_, data) in zip(commands, commands[1:], commands[2:], strict=False)
        if start == b"blob\n"
    }
    versions = {version for line, _ in commands if (version := _version(line))}
    covered = [pair for mark, path in versions for pair in _covered(blobs.get(mark, b""), path, stones)]
    # Another machine may have kept the same text under an id of its own, and linked to that.
    stones = list({*stones, *(stone._replace(id=note.id) for note, stone in covered)})
    remove_mentions(bank, stones)
    git.run("fast-import", "--force", "--quiet", stdin=b"".join(_filter(commands, blobs, versions, stones)))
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
            if (rest := cleaned(data, stones)) != data:
                bank.write(path, decode(rest))


def cleaned(data: bytes, stones: list[Tombstone], page: str = "") -> bytes:
    """Without the lines that link to these notes or quote them in a report and, in a `page`, without their entries."""
    if page:
        rest = pages.remove(text := as_text(data), page, lambda note: any(stone.covers(note) for stone in stones))
        data = data if rest == text else utf8(rest)
    for stone in stones:
        if (name := stone.id.encode()) in data:
            link = re.compile(rb"[-/(]%b\.md|\[#%b\]" % (re.escape(name), re.escape(name)))
            data = b"".join(line for line in data.splitlines(keepends=True) if not link.search(line))
    return data


def _filter(
    commands: list[_Command], blobs: dict[bytes, bytes], versions: set[tuple[bytes, str]], stones: list[Tombstone]
) -> Iterator[bytes]:
    # A note that was edited by hand has earlier versions with other words, all at its path.
    doomed = {path for mark, path in versions if _covered(blobs.get(mark, b""), path, stones)} - pages.KINDS.keys()
    page_of = {mark: path for mark, path in versions if path in pages.KINDS}
    cleanable = blobs.keys() - {mark for mark, path in versions if path.startswith(f"{FORGOTTEN}/")}
    mark = b""
    for line, data in commands:
        if line.startswith(b"mark "):
            mark = line.split()[1]
        if data is not None:
            rest = cleaned(data, stones, page_of.get(mark, "")) if mark in cleanable else data
            yield b"data %d\n%b" % (len(rest), rest)
        elif not (version := _version(line)) or version[1] not in doomed:
            yield line


def _version(line: bytes) -> tuple[bytes, str] | None:
    """The blob and path of a line that writes a file."""
    if not line.startswith(b"M "):
        return None
    _, _, mark, path = line.rstrip(b"\n").split(b" ", 3)
    if path.startswith(b'"'):
        path = codecs.decode(path[1:-1], "unicode_escape").encode("latin-1")
    return mark, os.fsdecode(path)


def _covered(data: bytes, path: str, stones: list[Tombstone]) -> list[tuple[Note, Tombstone]]:
    return [(note, stone) for note in parse(data, path, 0) for stone in stones if stone.covers(note)]
