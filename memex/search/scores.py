"""BM25 and the weight of a rare word, for every ranker in memex."""

import math
from collections import Counter
from collections.abc import Sequence

K1, B = 1.4, 0.75
"""BM25's constants: how soon repeats of a word stop counting, and how much a long text is marked down."""


def rarity(frequency: float, total: float) -> float:
    """The weight of a word that `frequency` of `total` texts hold. It stays above zero for one that is everywhere."""
    frequency = min(frequency, total)
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def saturation(count: float, relative_length: float = 1.0, k1: float = K1) -> float:
    """BM25's share of a word's rarity for `count` uses: 1 for one use in a text of the mean length."""
    return count * (k1 + 1) / (count + k1 * (1 - B + B * relative_length))


def relevance(question: str, texts: Sequence[str]) -> list[float]:
    """BM25 of each text among `texts`. 0 is no word in common, and about 1 is every word that any of them holds."""
    from memex.search import words  # a hook that only calls `rarity` must not wait for the stemmer

    asked = words.keywords(question) or words.stems(question)
    counts = [Counter(words.stems(text)) for text in texts]
    holding = {stem: sum(stem in count for count in counts) for stem in asked}
    weights = {stem: rarity(frequency, len(texts)) for stem, frequency in holding.items() if frequency}
    if not weights:
        return [0.0] * len(texts)
    total, mean = sum(weights.values()), sum(count.total() for count in counts) / len(texts)
    return [
        sum(weight * saturation(count[stem], count.total() / mean) for stem, weight in weights.items()) / total
        for count in counts
    ]


def shares(values: Sequence[float]) -> list[float]:
    """Each value as a share of the best, so that scores on different scales can be weighted and added."""
    best = max(values, default=0.0)
    return [value / best if best > 0 else 0.0 for value in values]
