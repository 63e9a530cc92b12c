"""How close together a query's words stand in a passage. These are the slowest signals of `ranking`."""

import math
import re
import string
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from memex.search import words
from memex.search.coverage import Held, weigh
from memex.search.matching import Match
from memex.text.budget import utf8

PHRASE, PARAGRAPH = 40, 400
"""Characters."""
_MOST_PAIRS = 16
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


class Nearness(NamedTuple):
    """Each is a share of the query's weight, from 0 to 1."""

    paragraph: float
    """The most that any `PARAGRAPH` characters hold."""
    paragraph_words: float
    """The same, with common words counting as much as rare ones, as they do in the next two."""
    phrase: float
    """The most that any `PHRASE` characters hold."""
    sentence: float
    """The most that a sentence or a table's row holds, with the headings."""
    second_sentence: float
    """What the second-best sentence holds, with rare words counting for more."""
    pairs: float
    """The query's neighbouring words that are neighbours in the passage too."""
    answer: float
    """The most that a sentence holds which has the kind of answer asked for: a number, a time or a definition."""


class Matched(NamedTuple):
    """A passage, with the query's terms found in it."""

    text: str
    body: Sequence[Match]
    given: Held
    """What its headings and its document's path hold, which is true of every sentence."""
    coverage: float
    """The weight of the terms that it or its headings hold."""
    density: float
    """How much more a character says in this script than in English."""


class Gauge:
    def __init__(
        self, written: Sequence[str], rare: Sequence[float], plain: Sequence[float], expected: re.Pattern[str] | None
    ) -> None:
        """`written` has the query's words in order. `rare` and `plain` weigh its terms, with rarity and without."""
        self._rare, self._plain, self._expected = rare, plain, expected
        self._pairs = [_side_by_side(*pair) for pair in pairwise(written[:_MOST_PAIRS])]

    def measure(self, passage: Matched, wanted: Nearness) -> Nearness:
        """Those that have no weight in `wanted` may be left at 0."""
        text, body, given, coverage, density = passage
        rare, plain, ends = self._rare, self._plain, _sentence_ends(text)
        sentences = {number: held | given for number, held in _by_sentence(body, ends).items()}
        # Phrases and pairs know nothing of rarity, so they count only as far as the rare words are there too.
        return Nearness(
            paragraph=wanted.paragraph and _best_window(body, rare, PARAGRAPH / density),
            paragraph_words=wanted.paragraph_words and _best_window(body, plain, PARAGRAPH / density),
            phrase=math.sqrt(coverage) * _best_window(body, plain, PHRASE / density),
            sentence=max([weigh(held, plain) for held in sentences.values()], default=0.0),
            second_sentence=wanted.second_sentence and _second([weigh(held, rare) for held in sentences.values()]),
            pairs=coverage * self._pairs_in(text),
            answer=self._answer(text, ends, sentences),
        )

    def _answer(self, text: str, ends: Sequence[int], sentences: Mapping[int, Held]) -> float:
        if self._expected:
            weighed = [(weigh(held, self._rare), number) for number, held in sentences.items()]
            for weight, number in sorted(weighed, reverse=True):
                if self._expected.search(text, ends[number - 1] if number else 0, ends[number]):
                    return weight
        return 0.0

    def _pairs_in(self, text: str) -> float:
        # Bytes are translated many times faster than text that is not all ASCII.
        spaced = b" %b " % b" ".join(utf8(text.lower()).translate(_PUNCTUATION).split())
        return sum(map(spaced.replace(b"s ", b" ").__contains__, self._pairs)) / (len(self._pairs) or 1)


def _side_by_side(one: str, other: str) -> bytes:
    """Two neighbouring words, as they stand in text that has only single spaces and words without a final s."""
    second = f"{other} " if other in words.FILLER else words.root(other).removesuffix("s")
    return utf8(f" {one} {second}").replace(b"s ", b" ")


def _sentence_ends(text: str) -> list[int]:
    """A rough division, which is much quicker than a pattern or than `sentences.bounds`."""
    for end in _SENTENCE_ENDS:
        text = text.replace(end, f"{end[:-1]}\n")
    return list(accumulate([len(sentence) + 1 for sentence in text.split("\n")]))


def _second(values: Sequence[float]) -> float:
    return sorted(values)[-2] if len(values) > 1 else 0.0


def _by_sentence(matches: Sequence[Match], ends: Sequence[int]) -> dict[int, Held]:
    """What each sentence with a match holds, by the sentence's number."""
    found: dict[int, Held] = {}
    for start, term, strength in matches:
        held = found.setdefault(bisect_right(ends, start), {})
        if strength > held.get(term, 0.0):
            held[term] = strength
    return found


def _best_window(matches: Sequence[Match], weights: Sequence[float], width: float) -> float:
    """The most weight that any `width` characters hold."""
    best = total = 0.0
    inside: dict[int, tuple[int, float]] = {}
    first = 0
    for start, term, strength in matches:
        gain = weights[term] * strength
        total += gain - inside.get(term, (0, 0.0))[1]
        inside[term] = start, gain
        while matches[first][0] < start - width:
            left, leaving, _ = matches[first]
            if leaving in inside and inside[leaving][0] == left:
                total -= inside.pop(leaving)[1]
            first += 1
        if total > best:
            best = total
    return best
