"""`memex dream`: dreaming, undoing a dream, and settling what it left open."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from memex import config, files, paths
from memex.caller import Caller
from memex.dream import agent, lessons, mechanical, triage
from memex.dream import undo as history
from memex.dream.intake import Gathered
from memex.dream.one_bank import Dream, Dreamt, Intake
from memex.dream.settings import DreamSettings
from memex.errors import BadInput, MemexError, NotFound, Refused, StorageError
from memex.memory import checkouts, documentation, dream_health, indexing, waiting
from memex.memory.storage import banks, confidential, forgotten, landing, notes
from memex.memory.storage import tree as trees
from memex.memory.storage.bank import GENERAL, NOTES, Bank
from memex.memory.storage.tree import Tree

ALL = "all"


class _Answer(NamedTuple):
    keep: str | None = None
    archive: bool = False


def dream(
    caller: Caller,
    bank: str | None = None,
    *,
    mechanical_only: bool = False,
    force_rem: bool = False,
    dry_run: bool = False,
    now: float | None = None,
) -> list[Dreamt]:
    """Dream every bank, or the one named. One that fails does not stop the others."""
    settings, now = config.load(DreamSettings), now or notes.now()
    judge = None if mechanical_only else agent.configured(settings)
    name = f"{time.strftime('%Y-%m-%d-%H%M%S', time.gmtime(now))}-{int(now * 1000) % 1000:03}{os.urandom(1).hex()}"
    with _alone():
        if (own := banks.of_project(caller.project)).exists:
            checkouts.remember(own, caller.project.root)
        gathered, known = Gathered(settings, now), banks.every()
        chosen = [banks.named(bank)] if bank else list(dict.fromkeys([*known, *([] if dry_run else gathered.intakes)]))
        deny_list = confidential.deny_list(known)
        results = []
        for each in chosen:
            # What was forgotten in the general bank may have been typed in any project.
            elsewhere = [other for other in known if other != each and GENERAL in (other.kind, each.kind)]
            stones = [stone for other in elsewhere for stone in forgotten.every(other)]
            intake = gathered.intakes.get(each, Intake())
            one = Dream(each, name, now, settings, deny_list, intake, judge, stones, force_rem, dry_run)
            results.append(_attempt(one))
        if not dry_run:
            gathered.mark_read([result.bank for result in results if result.run.succeeded])
            _catch_up(caller, chosen)
    return results


def undo(caller: Caller, bank: str | None = None) -> list[Dreamt]:
    """Take back the last run of `dream`, in every bank that it changed or in the one named."""
    with _alone():
        landed = {each: last for each in _chosen(bank) if (last := history.last(_settled(each)))}
        if not landed:
            raise NotFound("There is no dream to undo. `memex dream status` shows what has run.")
        latest = max(last.name for last in landed.values())
        results = [Dreamt(each, history.undo(each, last)) for each, last in landed.items() if last.name == latest]
        _catch_up(caller, [result.bank for result in results])
    return results


def has_succeeded() -> bool:
    return any(run.succeeded for bank in banks.every() for run in dream_health.runs(bank))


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
        if replies := _settle(caller, bank, {question_id: _Answer(keep, archive)}):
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
            answers[holder][question.id] = _Answer(keep=id)
        elif id in reject or ALL in reject:
            answers[holder][question.id] = _Answer(archive=True)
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
            mechanical.finish(after)
            bank.commit("Keep what was pending")
            message = f"Settle {' '.join(question.id for question in asked)}"
            landing.land(bank, after.changes_from(before), before.files, message)
        settled = {question.notes[0].id for question in asked}
        waiting.drop_candidates(bank, lambda note: note.id in settled)
    _catch_up(caller, [bank])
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


def _attempt(one: Dream) -> Dreamt:
    try:
        return one.run()
    except (MemexError, OSError) as error:
        run = dream_health.Run(one.now, dream_health.FAILED, str(error).rstrip("."))
        with suppress(OSError):
            dream_health.record(one.bank, run)
        return Dreamt(one.bank, run)


def _catch_up(caller: Caller, changed: Sequence[Bank]) -> None:
    """The index is derived, so trouble with it does not fail a dream that has landed."""
    known = banks.every()
    for bank in changed:
        with suppress(MemexError, OSError):
            bank.pack()
            indexing.catch_up(indexing.audience(bank), known)
            documentation.reindex(bank)


def _chosen(bank: str | None) -> list[Bank]:
    return [banks.named(bank)] if bank else banks.every()


def _settled(bank: Bank) -> Bank:
    """Taking the lock finishes a landing that was cut off, and a commit mends the history."""
    with bank.locked():
        bank.try_commit("Keep what was pending")
        return bank


@contextmanager
def _alone() -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(paths.private_dir("memory") / "dream.lock", timeout=1))
        except StorageError:
            raise Refused(
                "Another dream is running. Wait for it to end; `memex dream status` shows the last."
            ) from None
        yield
