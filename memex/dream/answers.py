"""`memex dream triage` and `review`: listing what a dream left open, and settling it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from memex import config
from memex.caller import Caller
from memex.dream import lessons, mechanical_pass, triage
from memex.dream.commands import catch_up
from memex.dream.settings import DreamSettings
from memex.errors import BadInput, NotFound
from memex.memory import open_questions
from memex.memory.storage import banks, notes
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import NOTES, Bank
from memex.memory.storage.tree import Tree

ALL = "all"
_Answer = tuple[str | None, bool]
"""The id of the note to keep, and whether to archive them all."""


def questions(caller: Caller, bank: str | None = None) -> list[tuple[Bank, triage.Question]]:
    """What waits for judgement in the banks that this project sees, or in the one named."""
    chosen = [banks.named(bank)] if bank else banks.visible(caller.project)
    return [(each, question) for each in chosen for question in open_in(each, trees.load(each.path))]


def open_in(bank: Bank, tree: Tree) -> list[triage.Question]:
    weekly = lessons.waiting(tree, notes.now(), config.load(DreamSettings).rem_days)
    return [*triage.candidates(bank, tree), *triage.questions(tree), *([weekly] if weekly else [])]


def answer(caller: Caller, question_id: str, *, keep: str | None = None, archive: bool = False) -> str:
    """Keep one of a question's notes, archive them all, or else let them stand as they are."""
    for bank in dict.fromkeys([*banks.visible(caller.project), *banks.every()]):
        if replies := _settle(caller, bank, {question_id: (keep, archive)}):
            return replies[0]
    raise NotFound(f"No question {question_id[:40]!r} is open. `memex dream triage` lists them.")


def to_review(caller: Caller, bank: str | None = None) -> list[tuple[Bank, triage.Question]]:
    """The questions about what replay found."""
    return [pair for pair in questions(caller, bank) if pair[1].kind in (triage.CANDIDATE, triage.UNCONFIRMED)]


def review(caller: Caller, accept: Sequence[str], reject: Sequence[str], bank: str | None = None) -> list[str]:
    """Accept and reject what replay found, by the notes' ids. `all` stands for every one that is not named."""
    found = {question.notes[0].id: (holder, question) for holder, question in to_review(caller, bank)}
    if unknown := [id for id in (*accept, *reject) if id != ALL and id not in found]:
        raise NotFound(f"{unknown[0][:40]!r} waits for no review, so nothing changed. See `memex dream review`.")
    if both := set(accept) & set(reject):
        raise BadInput(f"{both.pop()} cannot be both accepted and rejected. Name it once.")
    answers: dict[Bank, dict[str, _Answer]] = defaultdict(dict)
    for id, (holder, question) in found.items():
        if id in accept or (ALL in accept and id not in reject):
            answers[holder][question.id] = id, False
        elif id in reject or ALL in reject:
            answers[holder][question.id] = None, True
    return [reply for holder in answers for reply in _settle(caller, holder, answers[holder])]


def _settle(caller: Caller, bank: Bank, answers: Mapping[str, _Answer]) -> list[str]:
    """Apply the answers to those of the questions that are open in `bank`, in one commit."""
    with bank.locked():
        before = trees.load(bank.path)
        if not (asked := [question for question in open_in(bank, before) if question.id in answers]):
            return []
        after = before.copy()
        replies = [_apply(after, question, *answers[question.id]) for question in asked]
        if after.files != before.files:
            mechanical_pass.finish(after)
            bank.commit_pending()
            message = f"Settle {' '.join(question.id for question in asked)}"
            bank.land(after.changes_from(before), before.files, message)
        settled = {question.notes[0].id for question in asked}
        open_questions.update_candidates(bank, drop=lambda note: note.id in settled)
    catch_up([bank])
    return replies


def _apply(tree: Tree, question: triage.Question, keep: str | None, archive: bool) -> str:
    first, kept = question.notes[0], next((note for note in question.notes if note.id == keep), None)
    if keep and not kept:
        raise BadInput(
            f"{keep[:40]!r} is no note of {question.id}. Keep one of: {', '.join(n.id for n in question.notes)}."
        )
    if question.kind == triage.REM and (keep or archive):
        raise BadInput("A REM question retires no note. Remember its lesson, if it has one, then use --dismiss.")
    if question.kind == triage.CANDIDATE:
        if kept:
            tree.put(kept._replace(path=f"{NOTES}/{notes.file_name(kept)}"))
        return f"Kept as {first.kind} {first.id}." if kept else f"Dropped {first.id}."
    if archive or (kept and len(question.notes) > 1):
        triage.retire(tree, question, kept)
        return f"Moved {', '.join(note.id for note in question.notes if note != kept)} to the archive."
    triage.dismiss(tree, [question.id])
    if question.kind == triage.UNCONFIRMED:
        tree.mark(first, {notes.SOURCE: notes.ACCEPTED})
        return f"{first.id} stays."
    if question.kind == triage.STALE:
        tree.mark(first, {notes.STALE: ""})
    return f"Dismissed {question.id}. Its notes stand as they are."
