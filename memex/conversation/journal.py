"""The journal: one line of JSON for each event in a conversation's life. It holds no message's text.

Start and end hooks write to it, so an entry is one append and needs no database.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from memex import files, paths
from memex.hosts import jsonl

VERSION = 1
_FIELDS = ("at", "event", "host", "session", "details")
_LARGEST = 4 * 2**20
_LONGEST_VALUE = 300


def record(event: str, host: str, session: str, details: Mapping[str, object]) -> None:
    """An entry that cannot be written is dropped: no turn should fail over its bookkeeping."""
    kept = {name: value[:_LONGEST_VALUE] if isinstance(value, str) else value for name, value in details.items()}
    entry = {"version": VERSION, "at": round(time.time(), 3), "event": event, "host": host}
    entry |= {"session": session[:_LONGEST_VALUE], "details": {k: v for k, v in kept.items() if v not in (None, "")}}
    with suppress(OSError):
        paths.private_dir("session")
        older, current = _files()
        if current.exists() and current.stat().st_size > _LARGEST:
            current.replace(older)
        # The break comes first, so that a line cut short by a crash does not spoil this one.
        files.append_private(current, f"\n{json.dumps(entry)}".encode())


def entries() -> list[dict[str, Any]]:
    """Oldest first."""
    records = (record for file in _files() for record in jsonl.records(file) if record.keys() >= set(_FIELDS))
    return [{name: record[name] for name in _FIELDS} for record in records]


def clear() -> None:
    for file in _files():
        file.unlink(missing_ok=True)


def _files() -> tuple[Path, Path]:
    folder = paths.data_dir() / "session"
    return folder / "journal.old.jsonl", folder / "journal.jsonl"
