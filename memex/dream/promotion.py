"""Lifting a lesson from a project's bank to the general one. Only the lesson's own words go."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memex.caller import Caller
from memex.dream import triage
from memex.errors import BadInput, NotFound
from memex.memory import session_hooks
from memex.memory.storage import banks, leaks, note_cache, notes, pages, writing
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import GENERAL, PROJECT, USER, Bank
from memex.memory.storage.notes import Note

_EVIDENCE = re.compile(r"(?ims)(?:^#+ *evidence\b|(?:^|(?<=[.!] ))[-* ]*evidence\**:).*")


class Promotion(NamedTuple):
    note: Note
    text: str
    general_id: str = ""
    refusal: str = ""


def promote(
    caller: Caller, ids: Sequence[str] = (), *, text: str | None = None, dry_run: bool = False
) -> list[Promotion]:
    """Lift the notes with these ids or, without any, the lessons that are still in the project alone."""
    if text is not None and len(ids) != 1:
        raise BadInput("--text is the general wording of one note. Give exactly one id with it.")
    bank = banks.of_project(caller.project)
    tree = trees.load(bank.path)
    known = {note.id: note for note in tree.notes()}
    if missing := [id for id in ids if id not in known]:
        raise NotFound(f"This project's bank has no note {missing[0][:60]!r}. `memex memory search` shows ids.")
    lessons = [note for note in known.values() if note.kind == notes.LESSON and notes.PROMOTED not in note.extra]
    lessons = [note for note in lessons if not note.archived and not notes.doubt(note)]
    deny_list, limit = leaks.deny_list(banks.every()), session_hooks.settings(caller).note_bytes
    results = []
    for note in [known[id] for id in dict.fromkeys(ids)] or lessons:
        lesson = _EVIDENCE.sub("", note.text).strip() if text is None else text
        if found := leaks.found_in(lesson, deny_list):
            results.append(Promotion(note, lesson, refusal=f"it holds {found[0]}"))
        else:
            lesson = writing.clean(lesson, limit)
            results.append(Promotion(note, lesson, "" if dry_run else _lift(bank, note, lesson)))
    return results


def suggestions(caller: Caller) -> list[Note]:
    """This project's notes that another project has too, and the general bank has not."""
    own = banks.of_project(caller.project)
    said = {bank: triage.standing(trees.load(bank.path)) for bank in banks.every() if bank.kind != USER}
    elsewhere, general = (
        {note.key for bank in said if bank != own and bank.kind == kind for note in said[bank]}
        for kind in (PROJECT, GENERAL)
    )
    return [note for note in said.get(own, ()) if note.key in elsewhere and note.key not in general]


def _lift(bank: Bank, note: Note, lesson: str) -> str:
    kind = note.kind if note.kind in (notes.RULE, notes.DECISION) else notes.LESSON
    lifted, _ = writing.remember(banks.general(), Note(notes.new_id(), kind, lesson, notes.now()))
    with bank.locked(), note_cache.opened(bank) as known:
        for current in known.stored(note.id):  # a dream may have moved it meanwhile
            if current.path not in pages.KINDS:
                bank.put(current._replace(extra={**current.extra, notes.PROMOTED: lifted.id}))
        bank.try_commit(f"Promote {note.id}")
    return lifted.id
