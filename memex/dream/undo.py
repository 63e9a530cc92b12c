"""Taking a dream back with a new commit. What was written since stays, and so does what was forgotten since."""

import os
import re
from typing import NamedTuple

from memex.dream import rebase
from memex.memory import dream_runs, open_questions
from memex.memory.navigation import hubs
from memex.memory.storage import erasure, landing, notes, repair, tombstones
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import FORGOTTEN, HUBS, REPORTS, USAGE, Bank
from memex.memory.storage.git import GitError
from memex.memory.storage.tree import Tree

_NAME = r"\d{4}-\d\d-\d\d-\d{6}-\w+"


class Landed(NamedTuple):
    name: str
    commit: str
    summary: str


def last(bank: Bank) -> Landed | None:
    """The latest dream that has not been undone. It is found by name, since an erasure changes every commit's id."""
    if not (bank.path / ".git").exists():
        return None
    try:
        log = bank.git.run("log", "-z", "--format=%H %s%n%b", "-E", "--grep=^(Dream|Undo dream) ").decode(
            errors="replace"
        )
    except GitError:
        return None
    undone = set(re.findall(f"Undo dream ({_NAME})", log))
    found = [
        Landed(name, commit, body.strip())
        for commit, name, body in re.findall(rf"(\w+) Dream ({_NAME})\n([^\0]*)", log)
    ]
    return next((dream for dream in found if dream.name not in undone), None)


def undo(bank: Bank, dream: Landed) -> dream_runs.Run:
    with bank.locked():
        bank.commit("Keep what was pending")
        fresh = trees.load(bank.path)
        before, after = _sides(bank, dream.commit)
        restored = rebase.onto(fresh, after, before)
        repair.drop_forgotten(restored)
        repair.drop_copies(restored)
        if any(hubs.is_generated(restored, path) for path in restored.under(HUBS)):
            hubs.rebuild(restored)
        if open_questions.QUESTIONS in restored.files:
            stones = tombstones.every(bank)
            restored.files[open_questions.QUESTIONS] = erasure.without_mentions(
                restored.files[open_questions.QUESTIONS], stones
            )
        if report := fresh.files.get(f"{REPORTS}/{dream.name}.md"):
            dream_runs.keep_report(bank, f"{dream.name}.md", report)
        commit = landing.land(bank, restored.changes_from(fresh), fresh.files, f"Undo dream {dream.name}")
    run = dream_runs.Run(notes.now(), dream_runs.UNDONE, dream.summary, report=f"{dream.name}.md", commit=commit)
    dream_runs.record(bank, run)
    return run


def _sides(bank: Bank, commit: str) -> tuple[Tree, Tree]:
    """The files that the commit changed, as they were and as they became."""
    listing = bank.git.run("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", commit).split(b"\0")
    wanted = [
        (side, blob, path)
        for status, path in zip(listing[::2], map(os.fsdecode, listing[1::2]), strict=False)
        if not path.startswith((f"{USAGE}/", f"{FORGOTTEN}/"))
        for side, blob in enumerate(status.decode().split()[2:4])
        if blob.strip("0")
    ]
    contents, sides = bank.git.objects(blob for _, blob, _ in wanted), (Tree(), Tree())
    for side, blob, path in wanted:
        sides[side].files[path] = contents[blob]
    return sides
