"""What must hold before a dream lands. Each check gives the reasons why it does not."""

import re
from collections.abc import Sequence

from memex.memory.navigation import audit
from memex.memory.storage import leaks, notes, repair, tombstones
from memex.memory.storage.bank_folder import GENERAL, MANIFEST, holds_notes
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text import secrets

_LINK_TARGET = re.compile(r"[^\s()\[\]]*\.(?:md|markdown)\b[^\s)]*")


def problems(before: Tree, after: Tree, kind: str, deny_list: Sequence[str]) -> list[str]:
    return [
        *(f"{fault.path}: {fault.message}" for fault in audit.inspect(after).faults),
        *leaked(before, after, kind, deny_list),
        *(f"{note.path}: the note {note.id} would be lost" for note in lost(before, after)),
    ]


def leaked(before: Tree, after: Tree, kind: str, deny_list: Sequence[str]) -> list[str]:
    words = barred(before, kind, deny_list)
    found = []
    for path in filter(holds_notes, sorted(after.files)):
        # A dream takes no secret into history, whether it wrote the file or someone dropped it in.
        for note in after.read(path):
            text = "\n".join([note.text, *note.extra.values()])
            listed = [*leaks.denied(f"{path}\n{text}", words)]
            found += [f"{path}: holds {leaks.Leak(leaks.WORD, word)}" for word in listed]
            found += [f"{path}: holds {leaks.Leak(leaks.SECRET, what)}" for what in secrets.find(text)]
    return found


def barred(tree: Tree, kind: str, deny_list: Sequence[str]) -> list[str]:
    """The deny-listed words that a dream may not bring in: all but those that this project's bank already has."""
    if kind == GENERAL or not deny_list:
        return list(deny_list)
    at_home = leaks.denied(
        "\n".join([tree.text(MANIFEST), *map(tree.text, filter(holds_notes, tree.files))]), deny_list
    )
    return [word for word in deny_list if word not in at_home]


def lost(before: Tree, after: Tree) -> list[Note]:
    """Notes whose words are nowhere any more, unless the user had them forgotten."""
    owed = before.copy()
    repair.drop_forgotten(owed)
    texts = {note.text for note in after.notes()}
    missing = [note for note in owed.notes() if note.text not in texts and not note.id.startswith(notes.HUB_ROUTE)]
    kept = set(map(_words, texts)) if missing else set()
    # A long handoff is whole in the archive, and its shortened twin may go.
    whole = {note.id for note in after.notes() if note.kind == notes.HANDOFF and note.archived}
    return [note for note in missing if _words(note.text) not in kept and (note.archived or note.id not in whole)]


def recalled(before: Tree, after: Tree, others: Sequence[tombstones.Tombstone] = ()) -> list[Note]:
    """New notes that say a forgotten thing again."""
    stones = [*tombstones.in_tree(before), *others]
    known = {note.text for note in before.notes()}
    new = [note for note in after.notes() if note.text not in known and not note.id.startswith(notes.HUB_ROUTE)]
    return [note for note in new if any(stone.id == note.id or stone.resembles(note.text) for stone in stones)]


def _words(text: str) -> str:
    """The same after a link in `text` was mended."""
    return " ".join(re.findall(r"\w+", _LINK_TARGET.sub("", text).casefold()))
