"""What must hold before a dream lands: a sound audit, no leak, no lost note, and no forgotten one."""

import re
from collections.abc import Sequence

from memex.memory.navigation import audit
from memex.memory.storage import leaks, notes, repair, tombstones
from memex.memory.storage.bank_folder import GENERAL, MANIFEST, holds_notes
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree

_LINK_TARGET = re.compile(r"[^\s()\[\]]*\.(?:md|markdown)\b[^\s)]*")


def problems(before: Tree, after: Tree, kind: str, deny_list: Sequence[str]) -> list[str]:
    """Every note is checked for leaks, since one that the user dropped into the bank would be committed too."""
    words = barred(before, kind, deny_list)
    texts = [(note.path, "\n".join([note.text, *note.extra.values()])) for note in after.notes()]
    return [
        *(f"{fault.path}: {fault.message}" for fault in audit.inspect(after).faults),
        *(f"{path}: holds {leak}" for path, text in texts for leak in leaks.found_in(text, words)),
        *(f"{path}: holds {leaks.Leak(word)} in its name" for path, _ in texts for word in leaks.denied(path, words)),
        *(f"{note.path}: the note {note.id} would be lost" for note in lost(before, after)),
    ]


def barred(tree: Tree, kind: str, deny_list: Sequence[str]) -> list[str]:
    """The deny-listed words that a dream may not bring in: all but those that this project's bank already has."""
    if kind == GENERAL or not deny_list:
        return list(deny_list)
    at_home = leaks.denied("\n".join(map(tree.text, [MANIFEST, *filter(holds_notes, tree.files)])), deny_list)
    return [word for word in deny_list if word not in at_home]


def lost(before: Tree, after: Tree) -> list[Note]:
    """Notes whose words are nowhere any more, unless the user had them forgotten."""
    owed = before.copy()
    repair.drop_forgotten(owed)
    texts = {note.text for note in after.notes()}
    missing = [note for note in owed.notes() if note.text not in texts and not note.is_generated]
    kept = set(map(_words, texts)) if missing else set()
    # A long handoff is whole in the archive, and its shortened twin may go.
    whole = {note.id for note in after.notes() if note.kind == notes.HANDOFF and note.archived}
    return [note for note in missing if _words(note.text) not in kept and (note.archived or note.id not in whole)]


def resurrected(before: Tree, after: Tree, others: Sequence[tombstones.Tombstone] = ()) -> list[Note]:
    """New notes that say a forgotten thing again."""
    stones = [*tombstones.in_tree(before), *others]
    known = {note.text for note in before.notes()}
    new = [note for note in after.notes() if note.text not in known and not note.is_generated]
    return [note for note in new if any(stone.id == note.id or stone.resembles(note.text) for stone in stones)]


def _words(text: str) -> str:
    """The same after a link in `text` was mended."""
    return " ".join(re.findall(r"\w+", _LINK_TARGET.sub("", text).casefold()))
