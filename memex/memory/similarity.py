"""Which notes are about the same thing, going by the words that they share.

memex cannot tell a correction from a repeat or from a neighbouring fact. It only keeps such notes
together, newest first, and leaves the judgement to the agent or the user.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Protocol

from memex.memory.storage.notes import WORDS, Note
from memex.search.scores import rarity


class Limits(NamedTuple):
    twin: float = 0.5
    """From this likeness, two notes become a question for triage."""
    same_subject: float = 0.25
    """From this likeness, two notes are taken to be on one subject."""
    worth_naming: float = 0.08
    """From this likeness, `remember` names a note."""
    rare: int = 6
    """Notes are related if they share a word that at most this many notes hold."""
    common: float = 0.15
    """A word is common if more than this share of the notes hold it."""
    unseen_notes: int = 50
    """Added to the number of notes, since in a small bank a word that two notes share would look common."""
    characters: int = 600
    """How much of a note is compared: about as much as a conversation's start shows of it."""
    holders: int = 400
    """For each word, how many of the newest notes that hold it are looked at."""
    compared: int = 16
    """How many of those are compared word for word."""
    compared_for_naming: int = 100
    named_again: float = 0.7
    """What is left of a word's weight each time that a note which shares it is named."""


LIMITS = Limits()
_OF_ANY_NOTE = frozenset(("never", "don", "doesn", "isn", "instead", "longer", "anymore", "note", "remember", "rather"))


class Entry(NamedTuple):
    id: str
    rank: float
    words: str
    """With a space between them."""


class Source(Protocol):
    """Notes by the words in them."""

    def total(self) -> int: ...
    def frequency(self, word: str) -> int: ...
    def holding(self, word: str, after: float, limit: int) -> Sequence[Entry]:
        """The newest notes with this word whose rank is above `after`."""
        ...


@lru_cache(maxsize=50_000)
def spellings(text: str) -> dict[str, str]:
    """The stems that tell what `text` is about, in order, each as it is first written."""
    from memex.search import words  # a start hook loads this only if a note has changed

    found: dict[str, str] = {}
    for word in words.split(text[: LIMITS.characters]):
        if word not in words.FILLER and word not in words.LIGHT and word not in _OF_ANY_NOTE:
            found.setdefault(words.stem(word), word)
    return found


def entry_of(note: Note) -> Entry:
    """A note from the cache brings its words, which saves a start hook from loading the stemmer."""
    return Entry(note.id, note.rank, note.extra[WORDS] if WORDS in note.extra else " ".join(spellings(note.text)))


class Listed:
    """A `Source` for notes that are in memory."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._total = len(entries)
        self._holders: dict[str, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: -entry.rank):
            for word in entry.words.split():
                self._holders[word].append(entry)

    def total(self) -> int:
        return self._total

    def frequency(self, word: str) -> int:
        return len(self._holders[word])

    def holding(self, word: str, after: float, limit: int) -> Sequence[Entry]:
        return [entry for entry in self._holders[word] if entry.rank > after][:limit]


class Subjects:
    """The notes of some banks, compared by their words. A rare word counts for more than a common one."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._total = sum(source.total() for source in sources)
        self._frequency = cache(lambda word: sum(source.frequency(word) for source in sources))
        self._weight = cache(lambda word: rarity(self._frequency(word), self._total + LIMITS.unseen_notes))
        self.newer_alike = cache(self._newer_alike)
        self._uncommon = max(2 * LIMITS.rare, LIMITS.common * self._total)
        self._length = cache(lambda words: math.sqrt(sum(map(self._weight, words.split()))))

    def likeness(self, one: Entry, other: Entry) -> float:
        """The cosine of their weighted words: 0 with none in common, and 1 with all."""
        shared = sum(map(self._weight, sorted(_shared(one, other))))
        return shared and shared / (self._length(one.words) * self._length(other.words))

    def alike(self, entry: Entry, least: float, after: float = -math.inf, most: int = LIMITS.compared) -> list[Entry]:
        """The other notes that are at least so alike, most alike first."""
        shared: dict[Entry, float] = defaultdict(float)
        # Sharing only words of this much weight cannot make two notes alike enough.
        negligible = (least * self._length(entry.words)) ** 2
        for word in sorted(entry.words.split(), key=self._weight):
            weight = self._weight(word)
            if self._frequency(word) > LIMITS.holders and (negligible := negligible - weight) > 0:
                continue
            for other in self._holding(word, after):
                shared[other] += weight
        guesses = sorted(
            shared, key=lambda other: (-shared[other] / math.sqrt(other.words.count(" ") + 2), -other.rank)
        )
        scored = [(self.likeness(entry, other), other) for other in guesses[:most] if other.id != entry.id]
        return [other for value, other in sorted(scored, key=lambda pair: -pair[0]) if value >= least]

    def worth_naming(self, entry: Entry, most: int) -> list[Entry]:
        """The notes most like it. Notes with one phrasing would fill the list, so a word weighs less each time."""
        weights = {word: self._weight(word) for word in entry.words.split()}
        alike = self.alike(entry, LIMITS.worth_naming, most=LIMITS.compared_for_naming)
        left = {other: sorted(_shared(entry, other)) for other in alike}
        named: list[Entry] = []
        while left and len(named) < most:
            named.append(max(left, key=lambda other: sum(weights[w] for w in left[other]) / self._length(other.words)))
            for word in left.pop(named[-1]):
                weights[word] *= LIMITS.named_again
        return named

    def _newer_alike(self, entry: Entry) -> list[Entry]:
        """The newer notes that are clearly on the same subject."""
        return [other for other in self.alike(entry, LIMITS.same_subject, entry.rank) if self.touch(entry, other)]

    def newer_related(self, entry: Entry, most_alike: int | None = None) -> list[Entry]:
        """The newer notes that are alike, and those that share a rare word with it."""
        return list(dict.fromkeys([*self.newer_alike(entry)[:most_alike], *self._newer_sharing(entry, LIMITS.rare)]))

    def newer_touching(self, entry: Entry) -> list[Entry]:
        """The newer notes that are alike, and those that share any word with it but a common one."""
        return list(dict.fromkeys([*self.newer_alike(entry), *self._newer_sharing(entry, self._uncommon)]))

    def touch(self, one: Entry, other: Entry) -> bool:
        """Whether they share a word that is not common, or are nearly the same."""
        is_shared = any(self._frequency(word) <= self._uncommon for word in _shared(one, other))
        return is_shared or self.likeness(one, other) >= LIMITS.twin

    def have_one_subject(self, older: Entry, newer: Entry) -> bool:
        """Two notes can be alike only in their phrasing, so the newer must have the older's first uncommon word."""
        uncommon = [word for word in older.words.split() if self._frequency(word) <= self._uncommon]
        return newer in self.newer_alike(older) and set(uncommon[:1]) <= set(newer.words.split())

    def in_order(self, entries: Sequence[Entry]) -> list[Entry]:
        """`entries`, with a subject's notes moved up to its first. Of two that share a word, the newer is ahead."""
        ordered: dict[Entry, None] = {}
        newest_first = sorted(entries, key=lambda entry: -entry.rank)

        def place(entry: Entry) -> None:
            for other in newest_first:
                if other.rank > entry.rank and other not in ordered and _shared(other, entry):
                    place(other)
            ordered[entry] = None

        for entry in entries:
            place(entry)
            for other in newest_first:
                if other not in ordered and self.likeness(entry, other) >= LIMITS.same_subject:
                    place(other)
        return list(ordered)

    def _newer_sharing(self, entry: Entry, most_holders: float) -> list[Entry]:
        words = (word for word in entry.words.split() if self._frequency(word) <= most_holders)
        return [other for word in words for other in self._holding(word, entry.rank)]

    def _holding(self, word: str, after: float) -> list[Entry]:
        return [entry for source in self._sources for entry in source.holding(word, after, LIMITS.holders)]


def _shared(one: Entry, other: Entry) -> set[str]:
    return set(one.words.split()).intersection(other.words.split())
