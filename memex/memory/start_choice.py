"""Choosing the rules and facts that a conversation starts with, so that no note comes without its correction.

Any newer note that shares an uncommon word with an older one may reverse it. An older fact is therefore shown
only with all such notes, or left out. A rule is never left out for that reason: it brings the newer notes
that fit, and says so if some did not.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

from memex.memory.similarity import Entry, Subjects
from memex.memory.storage import notes
from memex.memory.storage.notes import Note

INCOMPLETE = "newer notes not shown"
_REMARK_TOKENS = 6
_LARGEST_GROUP = 6
"""How many notes one note may bring in at a time, itself included."""
_SHARE_OF_FACTS = 1 / 3


class Choice:
    """`note_of` gives the note of an entry, and `cost` the tokens that a note takes."""

    def __init__(self, subjects: Subjects, note_of: Callable[[Entry], Note], cost: Callable[[Note], int]) -> None:
        self._subjects, self._note = subjects, cache(note_of)
        self._cost = cache(lambda entry: cost(self._note(entry)))
        self._related, self._touching = cache(subjects.newer_related), cache(subjects.newer_touching)
        self._closest = cache(partial(subjects.newer_related, most_alike=1))
        self._taken: dict[Entry, None] = {}
        self._spent = 0

    def make(self, rules: Sequence[Entry], facts: Sequence[Entry], room: int, most_facts: int) -> list[list[Note]]:
        """The notes for Rules, with the newer facts that bear on them, and for Facts. Give the most wanted first."""
        pinned = [entry for entry in facts if self._note(entry).pinned][:most_facts]
        for_facts = min(int(room * _SHARE_OF_FACTS), sum(map(self._cost, facts[:most_facts])))
        self._add_standing([*pinned, *rules], room - for_facts)
        self._add_facts(facts, room, most_facts - len(pinned))
        self._add_standing([*pinned, *rules], room)
        # What is left goes to the other newer notes that may correct one that was taken.
        for newer in [newer for entry in self._taken for newer in self._related(entry)]:
            if self._could_take(newer, room):
                self._take(self._group(newer, self._related), room)
        return self._laid_out()

    def _add_standing(self, standing: Sequence[Entry], room: int) -> None:
        """Rules and pinned notes, each with the newer notes that are likeliest to correct it."""
        for entry in standing:
            if self._could_take(entry, room):
                group = self._group(entry, self._closest)
                self._take(group or [entry, *self._closest(entry)[: _LARGEST_GROUP // 2]], room)

    def _add_facts(self, facts: Sequence[Entry], room: int, most: int) -> None:
        for entry in facts:
            if most > 0 and self._could_take(entry, room):
                group = self._group(entry, self._touching)
                most -= len(group) if len(group) <= most and self._take(group, room) else 0

    def _group(self, entry: Entry, newer: Callable[[Entry], Sequence[Entry]]) -> list[Entry]:
        """`entry` and the newer notes that have to come with it, or nothing if they are too many."""
        group = [entry]
        for member in group:
            group += [other for other in newer(member) if other not in self._taken and other not in group]
            if len(group) > _LARGEST_GROUP:
                return []
        return group

    def _could_take(self, entry: Entry, room: int) -> bool:
        return entry not in self._taken and self._spent + self._cost(entry) <= room

    def _take(self, group: Sequence[Entry], room: int) -> bool:
        new = [entry for entry in group if entry not in self._taken]
        cost = sum(self._cost(entry) + _REMARK_TOKENS * bool(self._related(entry)) for entry in new)
        if fits := self._spent + cost <= room:
            self._spent += cost
            self._taken |= dict.fromkeys(new)
        return fits

    def _laid_out(self) -> list[list[Note]]:
        every = sorted(self._taken, key=lambda entry: (not self._note(entry).pinned, -entry.rank))
        first = [entry for entry in every if self._note(entry).kind == notes.RULE]
        for entry in first:
            newer = (other for other in every if other.rank > entry.rank and other not in first)
            first += [other for other in newer if self._subjects.touch(entry, other)]
        parts = ([entry for entry in every if entry in first], [entry for entry in every if entry not in first])
        return [list(map(self._remarked, self._subjects.in_order(part))) for part in parts]

    def _remarked(self, entry: Entry) -> Note:
        note, is_complete = self._note(entry), all(newer in self._taken for newer in self._related(entry))
        return note if is_complete or notes.doubt(note) else note._replace(extra={notes.DOUBT: INCOMPLETE})
