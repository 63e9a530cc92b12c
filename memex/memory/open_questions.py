"""What waits for the user's judgement: a dream's questions, and the candidates that it found in transcripts.

A candidate may be a pasted stranger's words or hold a password. So candidates are kept beside the bank,
on this machine, where no commit, sync, search or start text reaches them.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import filterfalse

from memex import files
from memex.memory.storage import banks, local_state, tombstones
from memex.memory.storage.bank_folder import GENERAL, REPORTS, Bank
from memex.memory.storage.notes import Note

QUESTIONS = f"{REPORTS}/triage.md"
CANDIDATES = "candidates.json"
_QUESTION = "\n## q"


def count(bank: Bank) -> int:
    with suppress(OSError):
        return bank.text(QUESTIONS).count(_QUESTION) + len(candidates(bank))
    return 0


def candidates(bank: Bank) -> list[Note]:
    """Oldest first."""
    stored = local_state.read(bank.local(CANDIDATES)).get("open", [])
    return [note for fields in stored if (note := local_state.record(Note, fields))]


def update_candidates(bank: Bank, *, add: Iterable[Note] = (), drop: Callable[[Note], bool] = lambda _: False) -> None:
    """A text that was offered before is not offered again."""
    with files.locked(bank.local("candidates.lock")):
        before, seen = candidates(bank), set(local_state.read(bank.local(CANDIDATES)).get("seen", []))
        new = {note.key: note for note in add if note.key not in seen}
        after = sorted([*filterfalse(drop, before), *new.values()], key=lambda note: note.created)
        if after != before:
            stored = {"open": [note._asdict() for note in after], "seen": [*seen, *new]}
            local_state.write(bank.local(CANDIDATES), stored, durable=True)


def drop_forgotten(bank: Bank) -> None:
    """Drop the candidates that say what was forgotten in `bank`. A general note may have been typed anywhere."""
    stones = tombstones.every(bank)
    for each in banks.every() if bank.kind == GENERAL else [bank]:
        update_candidates(each, drop=lambda note: any(stone.resembles(note.text) for stone in stones))


def drop_questions(bank: Bank, note_ids: Iterable[str]) -> None:
    """Take the questions about these notes off the page. The caller holds the bank's lock."""
    marks = [f"[#{note_id}]" for note_id in note_ids]
    parts = re.split(f"(?={_QUESTION})", bank.text(QUESTIONS))
    kept = [part for part in parts if not any(mark in part for mark in marks)]
    if kept != parts:
        bank.write(QUESTIONS, "".join(kept))
