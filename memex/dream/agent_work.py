"""Handing a copy of the bank to the user's agent, and taking back only what it was allowed to change."""

import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from memex.dream import mechanical_pass, safety, triage
from memex.errors import Refused
from memex.memory.navigation import hubs
from memex.memory.storage import front_matter, notes, pages, repair
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import ARCHIVE, INBOX, LARGEST_NOTE, LOGS, holds_notes
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text.budget import estimate_tokens

_SKILL = Path(__file__).parents[1] / "skills/dream/SKILL.md"
_NOT_THE_AGENTS = re.compile(r"(?i)(?:logs|forgotten|usage|corpora|reports)/|(?:.*/)?(?:agents|claude|gemini)\.md$")


class Rejected(Refused):
    """The agent's work may not land."""


def prompt(
    tree: Tree, questions: Sequence[triage.Question], new: Sequence[Note], typed: Sequence[str], tokens: int
) -> str:
    """The skill and tonight's work. Notes are quoted whole, since not every host can read without a shell."""
    asked = ["\n".join([f"### {q.id}: {q.asks}", *(_quoted(tree, note) for note in q.notes)]) for q in questions]
    parts = {
        "Questions": asked,
        "What the user typed since the last dream": [f"<typed>\n{text}\n</typed>" for text in typed],
        "New notes": [_quoted(tree, note) for note in new],
    }
    sections = [front_matter.split(_SKILL.read_text("utf-8"))[1], "# Tonight's work"]
    for number, (title, items) in enumerate(parts.items()):
        room, chosen = tokens // (1 + sum(map(bool, list(parts.values())[number + 1 :]))), []
        for item in items:
            if (cost := estimate_tokens(item)) <= room:
                chosen.append(item)
                room, tokens = room - cost, tokens - cost
        left_out = [f"{len(items) - len(chosen)} more did not fit."] if len(chosen) < len(items) else []
        sections += [f"## {title}", *chosen, *left_out] if items else []
    return "\n\n".join(sections)


def lay_out(tree: Tree, folder: Path) -> None:
    """Write the notes and hubs into `folder`. History, tombstones and settings are not there to be changed."""
    for path in _shown(tree):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(tree.files[path])


def take_back(tree: Tree, folder: Path) -> Tree:
    """`tree` with the agent's edits, filed and linked. Faults are left for the checks to find."""
    _refuse_strays(folder)
    written, judged = trees.load(folder), tree.copy()
    answered = [id for id in triage.dismissed(written) if re.fullmatch(r"q[0-9a-f]{7}", id)]
    written.files.pop(triage.DISMISSED, None)
    for path, data in written.changes_from(Tree(_shown(tree))).items():
        if _NOT_THE_AGENTS.match(path):
            raise Rejected(f"{path}: the agent may change only notes")
        if data is None:
            del judged.files[path]
        else:
            judged.files[path], judged.modified[path] = data, written.modified[path]
    if answered:
        triage.dismiss(judged, answered)
    _keep_earlier_wordings(tree, judged)
    repair.drop_copies(judged)
    mechanical_pass.empty_inbox(judged)
    repair.file_by_marks(judged)
    repair.mend_links(judged, unlink=False)
    hubs.rebuild(judged)
    return judged


def _shown(tree: Tree) -> dict[str, bytes]:
    return {path: data for path, data in tree.files.items() if holds_notes(path) and not _NOT_THE_AGENTS.match(path)}


def _refuse_strays(folder: Path) -> None:
    for current, inner, names in os.walk(folder):
        for file in (Path(current, name) for name in (*inner, *names)):
            status, path = file.lstat(), file.relative_to(folder).as_posix()
            is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size <= LARGEST_NOTE
            if stat.S_ISDIR(status.st_mode) and file.name != ".git":
                continue
            is_hidden = any(part.startswith(".") for part in path.split("/"))
            if not (is_plain and path.isprintable() and (holds_notes(path) or path == triage.DISMISSED)) or is_hidden:
                name = ascii(path)[1:-1]
                raise Rejected(f"{name}: the agent may write only Markdown files, and no links or hidden files")


def _keep_earlier_wordings(before: Tree, after: Tree) -> None:
    for note in safety.lost(before, after):
        if note.path not in pages.KINDS and not note.path.startswith(f"{LOGS}/"):
            for heir in after.read(note.path):
                earlier = note._replace(
                    id=notes.derived_id(note.id + note.text), extra={notes.EARLIER_WORDING_OF: note.id}
                )
                after.put(earlier._replace(path=f"{ARCHIVE}/{notes.file_name(earlier)}"))
                after.put(note._replace(text=heir.text, kind=heir.kind, extra=heir.extra))


def _quoted(tree: Tree, note: Note) -> str:
    if not note.path:  # a candidate, as the file that would accept it
        return f'<candidate path="{INBOX}/{notes.file_name(note)}">\n{notes.render(note)}</candidate>'
    content = f"id: {note.id}\n{note.text}\n" if note.path in pages.KINDS else tree.text(note.path)
    return f'<file path="{note.path}">\n{content}</file>'
