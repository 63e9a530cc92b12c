"""Choosing the rules and facts that a conversation starts with, so that no note comes without its correction.

Any newer note that shares a telling word with an older one may reverse it. An older fact is therefore shown
only with all such notes, or left out. A rule is never left out for that reason: it brings the newer notes
that fit, and says so if some did not.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from memex.memory.storage import notes
from memex.memory.storage.notes import Note
from memex.memory.subjects import Entry, Subjects, share_a_word

INCOMPLETE = "newer notes not shown"
_LARGEST_GROUP = 6
"""How many notes one note may bring in at a time, itself included."""
_SHARE_OF_FACTS = 1 / 3

Newer = Callable[[Entry], Sequence[Entry]]


class Chosen(NamedTuple):
    rules: list[Note]
    """With the newer facts that bear on them."""
    facts: list[Note]


class Choice:
    """`look_up` gives a note and its words by id, and `cost` the tokens that it takes."""

    def __init__(
        self, subjects: Subjects, look_up: Callable[[str], tuple[Note, Entry]], cost: Callable[[Note], int]
    ) -> None:
        self._subjects, self._look_up, self._cost = subjects, cache(look_up), cost
        self._closest, self._related = cache(subjects.newer_closest), cache(subjects.newer_related)
        self._touching = cache(subjects.newer_touching)
        self._taken: dict[str, Entry] = {}
        self._spent = self._facts = 0

    def make(self, rules: Sequence[Note], facts: Sequence[Note], room: int, most_facts: int) -> Chosen:
        """Both lists have the most wanted note first."""
        pinned = [note for note in facts if note.pinned][:most_facts]
        for_rules = room - min(int(room * _SHARE_OF_FACTS), sum(map(self._cost, facts[:most_facts])))
        self._facts = len(pinned)
        self._add_standing([*pinned, *rules], for_rules)
        self._add_facts(facts, room, most_facts)
        self._add_standing([*pinned, *rules], room)
        self._add_related(room)
        return self._laid_out()

    def _add_standing(self, standing: Sequence[Note], room: int) -> None:
        """Rules and pinned notes, each with the newer notes that are likeliest to correct it."""
        for note in standing:
            if note.id not in self._taken and self._spent + self._cost(note) <= room:
                group = self._group(entry := self._look_up(note.id)[1], self._closest)
                is_small = len(group) <= _LARGEST_GROUP
                self._take(group if is_small else [entry, *self._closest(entry)[: _LARGEST_GROUP // 2]], room)

    def _add_related(self, room: int) -> None:
        """Spend what is left on other newer notes, those that share the rarest word first."""
        pairs = [(entry, newer) for entry in self._taken.values() for newer in self._related(entry)]
        for _, newer in sorted(pairs, key=lambda pair: self._subjects.distance(*pair)):
            if newer.id not in self._taken and self._spent + self._cost(self._look_up(newer.id)[0]) <= room:
                group = self._group(newer, self._related)
                self._take(group if len(group) <= _LARGEST_GROUP else [], room)

    def _add_facts(self, facts: Sequence[Note], room: int, most: int) -> None:
        for note in facts:
            if note.id not in self._taken and self._facts < most:
                group = self._group(self._look_up(note.id)[1], self._touching)
                if len(group) <= min(_LARGEST_GROUP, most - self._facts) and self._take(group, room):
                    self._facts += len(group)

    def _group(self, entry: Entry, newer: Newer) -> list[Entry]:
        """`entry` and the newer notes that have to come with it. The search stops once there are too many."""
        group = [entry]
        for member in group:
            group += [other for other in newer(member) if other.id not in self._taken and other not in group]
            if len(group) > _LARGEST_GROUP:
                break
        return group

    def _take(self, group: Sequence[Entry], room: int) -> bool:
        group = [entry for entry in group if entry.id not in self._taken]
        remark = len(INCOMPLETE) // 4 + 1
        cost = sum(self._cost(self._look_up(entry.id)[0]) + remark * bool(self._related(entry)) for entry in group)
        if self._spent + cost > room:
            return False
        self._spent += cost
        self._taken |= {entry.id: entry for entry in group}
        return True

    def _laid_out(self) -> Chosen:
        shown = {id: self._remarked(entry) for id, entry in self._taken.items()}
        every = sorted(self._taken.values(), key=lambda entry: (not shown[entry.id].pinned, -entry.rank))
        first = [entry for entry in every if shown[entry.id].kind == notes.RULE]
        for entry in first:
            newer = (other for other in every if other.rank > entry.rank and other not in first)
            first += [other for other in newer if self._subjects.touch(entry, other)]
        parts = ([entry for entry in every if entry in first], [entry for entry in every if entry not in first])
        return Chosen(*([shown[entry.id] for entry in self._subjects.in_order(part, share_a_word)] for part in parts))

    def _remarked(self, entry: Entry) -> Note:
        note = self._look_up(entry.id)[0]
        is_complete = all(newer.id in self._taken for newer in self._related(entry))
        return note if is_complete or notes.doubt(note) else note._replace(extra={notes.DOUBT: INCOMPLETE})
