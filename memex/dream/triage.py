"""The questions that a dream cannot settle by itself. They are worked out from the notes each time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from memex.memory import open_questions, similarity
from memex.memory.navigation import hubs
from memex.memory.storage import notes, pages
from memex.memory.storage.bank_folder import ARCHIVE, INBOX, Bank
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree

CONTRADICTION, STALE, OVERLAP, REM = "contradiction", "stale", "overlap", "rem"
CANDIDATE, UNCONFIRMED = "candidate", "unconfirmed"
DISMISSED = "dismissed.tsv"
ASKS = {
    CANDIDATE: "This was typed in a conversation, and is not in memory. Should it be?",
    UNCONFIRMED: "A dream took this from a conversation without asking. Should it stay?",
    CONTRADICTION: "These may disagree (older first). Which holds?",
    STALE: "This names something that the repository no longer has. Does it still hold?",
    OVERLAP: "These are much alike (older first). Does one repeat or correct the other?",
    REM: "These are far apart. Is there a general lesson in some of them?",
}


class Question(NamedTuple):
    id: str
    kind: str
    notes: Sequence[Note]
    detail: str = ""

    @property
    def asks(self) -> str:
        return f"{ASKS[self.kind]} {self.detail}".strip()


def questions(tree: Tree) -> list[Question]:
    """Those about the bank's own notes, the most urgent first."""
    every, closed = standing(tree), dismissed(tree)
    unconfirmed = [ask(UNCONFIRMED, [note]) for note in every if notes.field(note, notes.SOURCE) == notes.TYPED]
    stale = [ask(STALE, [note], gone) for note in every if (gone := notes.field(note, notes.STALE))]
    marked = contradictions(tree)
    settled = closed | {question.id for question in marked}
    pairs = [(every[old], every[new]) for old, new in _twins(tuple(note.text for note in every))]
    alike = [ask(OVERLAP, pair) for pair in pairs if question_id(CONTRADICTION, pair) not in settled]
    return [question for question in [*unconfirmed, *marked, *stale, *alike] if question.id not in closed]


def candidates(bank: Bank, tree: Tree) -> list[Question]:
    """What replay found for `bank`, unless `tree` has accepted or dismissed it."""
    found = [ask(CANDIDATE, [note]) for note in open_questions.candidates(bank)]
    closed = dismissed(tree) | {mark for note in (tree.notes() if found else ()) for mark in (note.id, note.key)}
    return [each for each in found if closed.isdisjoint((each.id, each.notes[0].id, each.notes[0].key))]


def contradictions(tree: Tree) -> list[Question]:
    """The pairs that someone marked with `contradicted-by`."""
    every, closed = standing(tree), dismissed(tree)
    place = {note.id: position for position, note in enumerate(every)}
    pairs = {
        (min(place[note.id], place[id]), max(place[note.id], place[id]))
        for note in every
        for id in notes.ids(note, notes.CONTRADICTED_BY)
        if id in place and id != note.id
    }
    found = [ask(CONTRADICTION, [every[old], every[new]]) for old, new in sorted(pairs)]
    return [question for question in found if question.id not in closed]


def standing(tree: Tree) -> list[Note]:
    """The facts, decisions, rules and lessons that are not archived or replaced, oldest first."""
    new = [note for path in tree.under(INBOX) for note in tree.read(path)]
    return sorted(filter(notes.is_in_force, [*tree.read(pages.CORE), *tree.live(), *new]), key=pages.stated_rank)


@lru_cache(maxsize=4)
def _twins(texts: tuple[str, ...]) -> list[tuple[int, int]]:
    """For each text, newest first, the position of the earlier text that is most like it and its own."""
    entries = [similarity.Entry(str(n), -n, " ".join(similarity.spellings(text))) for n, text in enumerate(texts)]
    known = similarity.Subjects([similarity.Listed(entries)])
    # The ranks run backwards, so that the notes "after" one are the earlier ones.
    best = ((entry, known.alike(entry, similarity.LIMITS.twin, entry.rank)[:1]) for entry in reversed(entries))
    return [(int(twin.id), int(entry.id)) for entry, twins in best for twin in twins]


def ask(kind: str, about: Sequence[Note], detail: str = "") -> Question:
    return Question(question_id(kind, about, detail), kind, about, detail)


def question_id(kind: str, about: Sequence[Note], detail: str = "") -> str:
    subject = detail if kind == REM else sorted(note.id for note in about)
    return f"q{notes.fingerprint(f'{kind} {subject} {detail}')[:7]}"


def dismissed(tree: Tree) -> set[str]:
    return {line.split()[0] for line in tree.text(DISMISSED).splitlines() if line.strip()}


def dismiss(tree: Tree, ids: Sequence[str]) -> None:
    tree.write(DISMISSED, "".join(f"{id}\n" for id in sorted({*dismissed(tree), *ids})))


def retire(tree: Tree, question: Question, kept: Note | None) -> None:
    """Archive the question's notes, apart from `kept`."""
    for note in question.notes:
        if note != kept:
            mark = {notes.SUPERSEDED_BY: kept.id} if kept else {notes.ARCHIVED: question.kind}
            tree.move(note._replace(extra={**note.extra, **mark}), ARCHIVE)


def write_page(tree: Tree) -> None:
    if not (asked := questions(tree)):
        tree.files.pop(open_questions.QUESTIONS, None)
        return
    lines = ["# Waiting for judgement", "", "`memex dream triage` settles these."]
    for question in asked:
        lines += ["", f"## {question.id}: {question.kind}", "", ASKS[question.kind], ""]
        lines += [f"- {hubs.mention(note, question.detail)}" for note in question.notes]
    tree.write(open_questions.QUESTIONS, "\n".join([*lines, ""]))
