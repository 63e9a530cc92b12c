"""Scoring a passage: BM25 over its heading path and text, plus how closely the query's terms stand together."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memex.search import sentences
from memex.search.matching import Match
from memex.search.scores import K1, B
from memex.search.terms import HEADING_SEPARATOR

HEADING_WEIGHT = 3.0
PARAMETER = 0.5

# Each window is a width in characters, and the share of its best score that is added.
PARAGRAPH = (400, 0.7)
SENTENCE = (120, 1.2)
"""Here a common word counts as much as a rare one: a sentence with all of the query's words is telling."""
ADJACENT = (40, 0.5)
EXPECTED = 0.8
"""The share of its terms that a sentence adds if it has the kind of answer that is asked for."""
LATENESS = 0.3
"""What a term loses by first appearing at the very end: a text names its subject early."""


class Score(NamedTuple):
    value: float
    coverage: float


class Weights(NamedTuple):
    """For each term of a query."""

    plain: Sequence[float]
    by_rarity: Sequence[float]


def score(
    query: Weights, heading: Sequence[Match], body: Sequence[Match], length: int, mean_length: float, density: float
) -> Score:
    """`density` is how much more a character says in this script than in English."""
    weights = query.by_rarity
    headed = strongest(heading)
    in_body = strongest(body)
    counts = dict.fromkeys(in_body, 0.0)
    for _, term, strength in body:
        counts[term] += strength
    damping = 1 - B + B * length / (mean_length or 1)
    k1 = K1 / math.sqrt(density)  # a character repeats by chance more than a word does
    value = covered = 0.0
    for term in in_body.keys() | headed.keys():
        best = max(in_body.get(term, 0.0), headed.get(term, 0.0))
        count = (counts.get(term, 0.0) / damping + HEADING_WEIGHT * headed.get(term, 0.0)) / best
        value += weights[term] * best * count * (k1 + 1) / (count + k1)
        covered += weights[term] * best
    for (width, share), counted in ((PARAGRAPH, weights), (SENTENCE, query.plain)):
        value += share * _best_window(counted, headed, body, width / density)
    width, share = ADJACENT
    value += share * sum(adjacency(weights, matches, width / density) for matches in (heading, body))
    firsts = {term: start for start, term, _ in reversed(body) if term not in headed}
    value -= LATENESS * sum(weights[term] * in_body[term] * start / length for term, start in firsts.items())
    return Score(value, covered / (sum(weights) or 1))


def answering(
    weights: Sequence[float], heading: Sequence[Match], body: Sequence[Match], text: str, expected: re.Pattern[str]
) -> float:
    """What the best sentence that has the `expected` kind of answer adds to a score."""
    if not (spots := [found.start() for found in expected.finditer(text)]):
        return 0.0
    bounds = sentences.bounds(text)
    inside: dict[int, list[Match]] = {bisect_right(bounds, spot): [] for spot in spots}
    for match in body:
        inside.get(bisect_right(bounds, match.start), []).append(match)
    best = max((weigh(strongest([*heading, *found]), weights) for found in inside.values() if found), default=0.0)
    return EXPECTED * best


def in_heading(matches: Sequence[Match], path: str) -> list[Match]:
    """A signature's parameters are in a heading without being what the section is about."""
    signature = path.find("(", path.rfind(HEADING_SEPARATOR) + 1)
    return [
        match._replace(strength=match.strength * PARAMETER) if 0 < signature < match.start else match
        for match in matches
    ]


def strongest(matches: Sequence[Match]) -> dict[int, float]:
    best: dict[int, float] = {}
    for _, term, strength in matches:
        if strength > best.get(term, 0.0):
            best[term] = strength
    return best


def weigh(strengths: Mapping[int, float], weights: Sequence[float]) -> float:
    return sum(weights[term] * strength for term, strength in strengths.items())


def adjacency(weights: Sequence[float], matches: Sequence[Match], reach: float) -> float:
    """The weight of the terms that follow one another here as they do in the query."""
    last: dict[int, int] = {}
    found: dict[int, float] = {}
    for start, term, _ in matches:
        if start - last.get(term - 1, -math.inf) <= reach:
            found[term] = (weights[term] + weights[term - 1]) / 2
        last[term] = start
    return sum(found.values())


def _best_window(weights: Sequence[float], given: dict[int, float], matches: Sequence[Match], width: float) -> float:
    """The most weight that one stretch of text adds to the terms `given` by its heading."""
    best = total = weigh(given, weights)
    gains = [(start, term, weights[term] * strength) for start, term, strength in matches if term not in given]
    inside: dict[int, tuple[int, float]] = {}
    first = 0
    for start, term, gain in gains:
        total += gain - inside.get(term, (0, 0.0))[1]
        inside[term] = start, gain
        while gains[first][0] < start - width:
            left, leaving, _ = gains[first]
            if leaving in inside and inside[leaving][0] == left:
                total -= inside.pop(leaving)[1]
            first += 1
        best = max(best, total)
    return best
