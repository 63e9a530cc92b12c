"""Sorting notes into topics by the words that they open with. The same notes always give the same topics."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from memex.memory import similarity
from memex.memory.storage import notes
from memex.memory.storage.notes import Note
from memex.text.secrets import mask

OTHER = "other"
LARGEST = 60
_SMALLEST = 3
_OPENING_WORDS = 4


def sort(every: Sequence[Note]) -> dict[str, list[Note]]:
    """Notes by topic. `topic:` in the front matter decides, then a folder under notes/, then the words."""
    topics: dict[str, list[Note]] = defaultdict(list)
    by_word: dict[str, dict[int, float]] = defaultdict(dict)
    for number, note in enumerate(every):
        if stated := _name(notes.field(note, notes.TOPIC) or "".join(note.path.split("/")[1:-1][:1])):
            topics[stated].append(note)
        else:
            for position, word in enumerate(keywords(note.text) or [OTHER]):
                by_word[word][number] = 1 / (1 + position)
    taken: set[int] = set()
    # A word scores higher the earlier it stands in its notes, and lower if it has more notes than fit in one hub.
    merit = {word: sum(held.values()) * min(1.0, LARGEST / len(held)) ** 2 for word, held in by_word.items()}
    for word in sorted(by_word, key=lambda word: (-merit[word], word)):
        free = [number for number in by_word[word] if number not in taken]
        if len(free) >= _SMALLEST or word in topics:
            topics[word] += [every[number] for number in free]
            taken.update(free)
    topics[OTHER] += [every[number] for number in sorted({n for held in by_word.values() for n in held} - taken)]
    return {name: topics[name] for name in sorted(topics) if topics[name]}


def shared_words(group: Sequence[Note], but: str, limit: int = 4) -> list[str]:
    counts = Counter(word for note in group for word in keywords(note.text) if word != but)
    return sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))[:limit]


@lru_cache(maxsize=50_000)
def keywords(text: str) -> tuple[str, ...]:
    said = similarity.spellings(re.sub(r"\[masked [\w-]+\]", "", mask(text)[:300])).values()
    return tuple(word for word in said if 2 < len(word) < 25 and word.isalpha())[:_OPENING_WORDS]


def _name(topic: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", topic.casefold()))[:40].strip("-")
