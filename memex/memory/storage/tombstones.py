"""Tombstones. One file in `forgotten/` for each note that must stay gone, whatever a merge or a dream brings back.

A tombstone holds no text: only hashes, and those of single words are too short to be looked up.
"""

import hashlib
import os
import re
from typing import NamedTuple

from memex.memory.storage import front_matter, notes
from memex.memory.storage.bank_folder import FORGOTTEN, Bank
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text.budget import utf8

_MUCH_OF_THE_NOTE, _MOST_OF_THE_TEXT = 0.6, 0.8
_FILLER = {"the", "user", "your", "our", "their", "that", "are", "was", "has", "have", "remember", "noted", "please"}
"""What an agent adds or drops when it words a note after what the user said."""


class Tombstone(NamedTuple):
    id: str
    key: str
    forgotten: float
    """Above the rank of every note that the bank held then."""
    words: frozenset[str] = frozenset()
    erased: bool = False
    """It is to be gone from history too, on every machine."""

    def covers(self, note: Note) -> bool:
        """Whether `note` is the forgotten one, or a copy of it that was made before it was forgotten."""
        return note.id == self.id or (note.rank <= self.forgotten and self.key in keys_of(note.text))

    def resembles(self, text: str) -> bool:
        """Whether `text` says the forgotten thing again. What memex captures by itself must not."""
        said = _words(text, self.id)
        # A note is often an agent's fuller or shorter wording of what the user typed.
        enough = max(
            min(3, len(self.words)), min(_MUCH_OF_THE_NOTE * len(self.words), _MOST_OF_THE_TEXT * len(said)), 1
        )
        return self.key in keys_of(text) or len(self.words & said) >= enough


def keys_of(text: str) -> tuple[str, str]:
    """A tombstone holds the first of these hashes or, in a bank that an earlier release wrote, the second."""
    return notes.key_of(text), notes.fingerprint(text)


def bury(bank: Bank, note: Note, at: float) -> Tombstone:
    save(bank, stone := Tombstone(note.id, note.key, at, _words(note.text, note.id)))
    return stone


def save(bank: Bank, stone: Tombstone) -> None:
    fields = {
        "key": front_matter.quote(stone.key),
        "forgotten": notes.timestamp(stone.forgotten),
        "words": front_matter.quote(" ".join(sorted(stone.words))),
        **({"erased": "true"} if stone.erased else {}),
    }
    bank.write(f"{FORGOTTEN}/{stone.id}.yaml", front_matter.render(fields))


def in_tree(tree: Tree) -> list[Tombstone]:
    return [parse(path, tree.text(path)) for path in tree.under(FORGOTTEN)]


def parse(path: str, text: str) -> Tombstone:
    values = front_matter.scalars(text)
    return Tombstone(
        id=os.path.basename(path).removesuffix(".yaml"),
        key=values.get("key", ""),
        forgotten=notes.moment(values.get("forgotten", "")),
        words=frozenset(values.get("words", "").split()),
        erased=values.get("erased") == "true",
    )


def every(bank: Bank) -> list[Tombstone]:
    paths = sorted(f"{FORGOTTEN}/{file.name}" for file in (bank.path / FORGOTTEN).glob("*.yaml"))
    return [parse(path, bank.text(path)) for path in paths]


def _words(text: str, salt: str) -> frozenset[str]:
    words = set(re.findall(r"[\u2e80-\u9fff]|\w{3,}|\d+", text.casefold())) - _FILLER
    return frozenset(hashlib.sha256(utf8(salt + word)).hexdigest()[:3] for word in words)
