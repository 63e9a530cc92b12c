"""Changing many files of a bank as one commit, even if the process is killed halfway.

The changes are first written to a journal outside the bank. Whoever next takes the bank's lock
finishes a journal that is still there, before anything else is written.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from memex import files
from memex.errors import StorageError
from memex.memory.storage import history
from memex.memory.storage.git import Git

VERSION = 1
JOURNAL = "landing.json"


class Files(Protocol):
    """What a landing needs of a bank."""

    @property
    def path(self) -> Path: ...
    @property
    def git(self) -> Git: ...
    def local(self, name: str) -> Path: ...
    def check_inside(self, path: str) -> None: ...
    def write(self, path: str, content: str | bytes) -> None: ...
    def commit(self, message: str) -> bool: ...


def land(bank: Files, changes: Mapping[str, bytes | None], before: Mapping[str, bytes], message: str) -> str:
    """Apply and commit `changes` to files that were as in `before`. The caller holds the lock. Returns the commit."""
    for path in changes:
        bank.check_inside(path)
    steps = {
        path: [_hash(before.get(path)), None if data is None else data.decode("latin-1")]
        for path, data in changes.items()
    }
    journal = {"version": VERSION, "message": message, "steps": steps}
    files.write_atomic(bank.local(JOURNAL), json.dumps(journal).encode(), durable=True)
    _finish(bank)
    return bank.git.run("rev-parse", "--short", "HEAD").decode().strip()


def resume(bank: Files) -> None:
    """Finish a landing that was cut off. The caller holds the lock."""
    history.clear_locks(bank.git)
    # Without git the files are in place all the same, and wait for a later commit.
    with suppress(StorageError):
        _finish(bank)


def write(bank: Files, changes: Mapping[str, bytes | None]) -> None:
    """New files first, so that a note which moves is never in neither place."""
    for path in sorted(changes, key=lambda path: (changes[path] is None, (bank.path / path).exists())):
        if (data := changes[path]) is None:
            (bank.path / path).unlink(missing_ok=True)
        else:
            bank.write(path, data)


def _finish(bank: Files) -> None:
    journal = json.loads(bank.local(JOURNAL).read_bytes())
    due = {}
    for path, (expected, text) in journal["steps"].items():
        file = bank.path / path
        # A file that someone has edited since stays as they left it.
        if _hash(file.read_bytes() if file.is_file() else None) == expected:
            due[path] = None if text is None else text.encode("latin-1")
    write(bank, due)
    try:
        bank.commit(journal["message"])
    except StorageError:
        bank.local(JOURNAL).unlink()
        raise
    bank.local(JOURNAL).unlink()


def _hash(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
