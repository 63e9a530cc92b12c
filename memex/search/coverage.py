"""How much of a query some stretch of text holds, given where its terms match."""

from collections.abc import Iterable, Mapping, Sequence

from memex.search.matching import Match

Held = dict[int, float]
"""The terms that a text holds, by their index in the query, each with the strength of its best match."""


def strongest(matches: Iterable[Match]) -> Held:
    best: Held = {}
    for _, term, strength in matches:
        if strength > best.get(term, 0.0):
            best[term] = strength
    return best


def weigh(held: Mapping[int, float], weights: Sequence[float]) -> float:
    return sum([weights[term] * strength for term, strength in held.items()])
