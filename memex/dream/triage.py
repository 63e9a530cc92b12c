"""The questions that a dream cannot settle by itself. They follow from the notes, so no queue can fall out of step."""

from collections.abc import Sequence
from typing import NamedTuple

from memex.dream import likeness
from memex.memory import dream_health
from memex.memory.navigation import routes
from memex.memory.storage import notes, pages
from memex.memory.storage.bank import ARCHIVE, REPORTS
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree

CONTRADICTION, STALE, OVERLAP, REM = "contradiction", "stale", "overlap", "rem"
PAGE = f"{REPORTS}/{dream_health.TRIAGE}"
DISMISSED = "dismissed.tsv"
ASKS = {
    CONTRADICTION: "These may disagree (older first). Which holds?",
    STALE: "This names something that the repository no longer has. Does it still hold?",
    OVERLAP: "These nearly say the same (older first). Is one enough?",
    REM: "These are far apart. Is there a general lesson in some of them?",
}


class Question(NamedTuple):
    id: str
    kind: str
    notes: Sequence[Note]
    detail: str = ""


def questions(tree: Tree) -> list[Question]:
    """The weightiest first."""
    every, quarrels = standing(tree), contradictions(tree)
    stale = [ask(STALE, [note], gone) for note in every if (gone := notes.field(note, notes.STALE))]
    asked = {tuple(note.id for note in question.notes) for question in quarrels}
    pairs = [(every[old], every[new]) for old, new in sorted(likeness.overlaps([note.text for note in every]))]
    alike = [ask(OVERLAP, pair) for pair in pairs if (pair[0].id, pair[1].id) not in asked]
    closed = dismissed(tree)
    return [question for question in [*quarrels, *stale, *alike] if question.id not in closed]


def contradictions(tree: Tree) -> list[Question]:
    """Those that the words show, and those that someone marked."""
    every = standing(tree)
    place = {note.id: position for position, note in enumerate(every)}
    pairs = likeness.conflicts([note.text for note in every])
    for note in every:
        marked = [place[id] for id in notes.ids(note, notes.CONTRADICTED_BY) if id in place and id != note.id]
        pairs |= {(min(place[note.id], other), max(place[note.id], other)) for other in marked}
    closed = dismissed(tree)
    found = [ask(CONTRADICTION, [every[old], every[new]]) for old, new in sorted(pairs)]
    return [question for question in found if question.id not in closed]


def standing(tree: Tree) -> list[Note]:
    """The notes that claim to be true now, by when they were last said."""
    claims = [note for note in [*tree.read(pages.CORE), *tree.live()] if note.kind not in (notes.HUB, notes.ROUTE)]
    # A typed rule has only its file's date, which differs from clone to clone.
    return sorted(
        claims, key=lambda n: (0 if n.path == pages.CORE and pages.is_unlabelled(n) else notes.last_said(n), n.id)
    )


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
    reason = notes.MERGED_INTO if question.kind == OVERLAP else notes.SUPERSEDED_BY
    for note in question.notes:
        if note != kept:
            mark = {reason: kept.id} if kept else {notes.ARCHIVED: question.kind}
            tree.move(note._replace(extra={**note.extra, **mark}), ARCHIVE)


def write_page(tree: Tree) -> None:
    if not (waiting := questions(tree)):
        tree.files.pop(PAGE, None)
        return
    lines = ["# Waiting for judgement", "", "`memex dream triage` settles these."]
    for question in waiting:
        lines += ["", f"## {question.id}: {question.kind}", "", ASKS[question.kind], ""]
        lines += [f"- {routes.mention(note, question.detail)}" for note in question.notes]
    tree.write(PAGE, "\n".join([*lines, ""]))
