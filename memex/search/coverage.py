"""How much of a query some stretch of text holds, given where its terms match."""

from bisect import bisect_right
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


def by_sentence(matches: Sequence[Match], ends: Sequence[int]) -> dict[int, Held]:
    """What each sentence with a match holds, by the sentence's number."""
    found: dict[int, Held] = {}
    for start, term, strength in matches:
        held = found.setdefault(bisect_right(ends, start), {})
        if strength > held.get(term, 0.0):
            held[term] = strength
    return found


def best_window(matches: Sequence[Match], weights: Sequence[float], width: float) -> float:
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
