"""What waits for the user's judgement: a dream's questions, and the candidates that it found in transcripts.

A candidate may be a pasted stranger's words or hold a password. So candidates are kept beside the bank,
on this machine, where no commit, sync, search or start text reaches them.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from memex import files
from memex.memory.storage import banks, tombstones
from memex.memory.storage.bank_folder import GENERAL, REPORTS, Bank
from memex.memory.storage.notes import Note

VERSION = 1
QUESTIONS = f"{REPORTS}/triage.md"
CANDIDATES = "candidates.json"
_QUESTION = "\n## q"


def count(bank: Bank) -> int:
    with suppress(OSError):
        return bank.text(QUESTIONS).count(_QUESTION) + len(candidates(bank))
    return 0


def candidates(bank: Bank) -> list[Note]:
    """Oldest first."""
    return [Note(**fields) for fields in _stored(bank)["open"]]


def add_candidates(bank: Bank, found: Iterable[Note]) -> None:
    """A text that was offered before is not offered again."""
    with files.locked(bank.local("candidates.lock")):
        stored = _stored(bank)
        seen = set(stored["seen"])
        new = {note.key: note._asdict() for note in found if note.key not in seen}
        if new:
            _save(bank, [*stored["open"], *new.values()], [*stored["seen"], *new])


def drop_candidates(bank: Bank, is_settled: Callable[[Note], object]) -> None:
    with files.locked(bank.local("candidates.lock")):
        stored = _stored(bank)
        kept = [fields for fields in stored["open"] if not is_settled(Note(**fields))]
        if kept != stored["open"]:
            _save(bank, kept, stored["seen"])


def drop_forgotten(bank: Bank) -> None:
    """Drop the candidates that say what was forgotten in `bank`. A general note may have been typed anywhere."""
    stones = tombstones.every(bank)
    for each in banks.every() if bank.kind == GENERAL else [bank]:
        drop_candidates(each, lambda note: any(stone.resembles(note.text) for stone in stones))


def drop_questions(bank: Bank, note_ids: Iterable[str]) -> None:
    """Take the questions about these notes off the page. The caller holds the bank's lock."""
    marks = [f"[#{note_id}]" for note_id in note_ids]
    parts = re.split(f"(?={_QUESTION})", bank.text(QUESTIONS))
    kept = [part for part in parts if not any(mark in part for mark in marks)]
    if kept != parts:
        bank.write(QUESTIONS, "".join(kept))


def _stored(bank: Bank) -> dict[str, list[Any]]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        stored = json.loads(bank.local(CANDIDATES).read_bytes())
        return {"open": list(stored["open"]), "seen": list(stored["seen"])}
    return {"open": [], "seen": []}


def _save(bank: Bank, still_open: list[Any], seen: list[str]) -> None:
    stored = {"version": VERSION, "open": sorted(still_open, key=lambda fields: fields["created"]), "seen": seen}
    files.write_atomic(bank.local(CANDIDATES), json.dumps(stored).encode(), durable=True)
