"""Taking a dream back with a new commit. What was written since stays, and so does what was forgotten since."""

import re
from typing import NamedTuple

from memex.memory import dream_runs, open_questions
from memex.memory.navigation import hubs
from memex.memory.storage import erasure, notes, repair, tombstones
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import FORGOTTEN, REPORTS, USAGE, Bank
from memex.memory.storage.git import GitError
from memex.memory.storage.tree import Tree

_NAME = r"\d{4}-\d\d-\d\d-\d{6}-\w+"


class Landed(NamedTuple):
    commit: str
    name: str
    summary: str


def last(bank: Bank) -> Landed | None:
    """The latest dream that has not been undone. It is found by name, since an erasure changes every commit's id."""
    try:
        with bank.locked():  # this finishes a landing that was cut off
            bank.commit_pending()
        log = bank.git.text("log", "-z", "--format=%H %s%n%b", "-E", "--grep=^(Dream|Undo dream) ")
    except GitError:
        return None
    undone = set(re.findall(f"Undo dream ({_NAME})", log))
    found = map(Landed._make, re.findall(rf"(\w+) Dream ({_NAME})\n([^\0\n]*)", log))
    return next((dream for dream in found if dream.name not in undone), None)


def undo(bank: Bank, dream: Landed) -> dream_runs.Run:
    with bank.locked():
        bank.commit_pending()
        fresh = trees.load(bank.path)
        before, after = _sides(bank, dream.commit)
        restored = fresh.with_changes(after, before)
        repair.drop_forgotten(restored)
        repair.drop_copies(restored)
        if hubs.generated(restored):
            hubs.rebuild(restored)
        if open_questions.QUESTIONS in restored.files:
            stones = tombstones.every(bank)
            restored.files[open_questions.QUESTIONS] = erasure.cleaned(restored.files[open_questions.QUESTIONS], stones)
        if report := fresh.files.get(f"{REPORTS}/{dream.name}.md"):
            dream_runs.keep_report(bank, f"{dream.name}.md", report)
        commit = bank.land(restored.changes_from(fresh), fresh.files, f"Undo dream {dream.name}")
    run = dream_runs.Run(notes.now(), dream_runs.UNDONE, dream.summary, report=f"{dream.name}.md", commit=commit)
    dream_runs.record(bank, run)
    return run


def _sides(bank: Bank, commit: str) -> tuple[Tree, Tree]:
    """The files that the commit changed, as they were and as they became."""
    listing = bank.git.records("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", commit)
    wanted = [
        (side, blob, path)
        for status, path in zip(listing[::2], listing[1::2], strict=True)
        if not path.startswith((f"{USAGE}/", f"{FORGOTTEN}/"))
        for side, blob in enumerate(status.split()[2:4])
        if blob.strip("0")
    ]
    contents, sides = bank.git.objects(blob for _, blob, _ in wanted), (Tree(), Tree())
    for side, blob, path in wanted:
        sides[side].files[path] = contents[blob]
    return sides
