"""Changing many files of a bank as one commit, even if the process is killed halfway.

The changes are first written to a journal outside the bank. Whoever next takes the bank's lock
finishes a journal that is still there, before anything else is written.
"""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import suppress

from memex import files
from memex.errors import StorageError
from memex.memory.bank import LANDING, Bank

VERSION = 1
_ORPHAN_SECONDS = 3


def land(bank: Bank, changes: Mapping[str, bytes | None], before: Mapping[str, bytes], message: str) -> str:
    """Apply and commit `changes` to files that were as in `before`. The caller holds the lock. Returns the commit."""
    for path in changes:
        bank.check_inside(path)
    steps = {
        path: [_hash(before.get(path)), None if data is None else data.decode("latin-1")]
        for path, data in changes.items()
    }
    journal = {"version": VERSION, "message": message, "steps": steps}
    files.write_atomic(bank.local(LANDING), json.dumps(journal).encode(), durable=True)
    _finish(bank)
    return bank.git.run("rev-parse", "--short", "HEAD").decode().strip()


def resume(bank: Bank) -> None:
    """Finish a landing that was cut off. The caller holds the lock."""
    git = bank.path / ".git"
    deadline = time.monotonic() + _ORPHAN_SECONDS
    # The dead process's git may still be running, and is given a moment.
    while (left := [*git.glob("*.lock"), *git.glob("refs/heads/*.lock")]) and time.monotonic() < deadline:
        time.sleep(0.05)
    for lock in left:
        lock.unlink(missing_ok=True)
    # Without git the files are in place all the same, and wait for a later commit.
    with suppress(StorageError):
        _finish(bank)


def finish_if_begun(bank: Bank) -> None:
    """For a reader that needs the bank whole: wait for a landing, or finish one that was cut off."""
    if bank.local(LANDING).exists():
        with bank.locked():
            pass


def write(bank: Bank, changes: Mapping[str, bytes | None]) -> None:
    """New files first, so that a note which moves is never in neither place."""
    for path in sorted(changes, key=lambda path: (changes[path] is None, (bank.path / path).exists())):
        if (data := changes[path]) is None:
            (bank.path / path).unlink(missing_ok=True)
        else:
            bank.write(path, data)


def _finish(bank: Bank) -> None:
    journal = json.loads(bank.local(LANDING).read_bytes())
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
        bank.local(LANDING).unlink()
        raise
    bank.local(LANDING).unlink()


def _hash(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
