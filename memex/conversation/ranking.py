"""Which messages bear on a question. No I/O.

An answer seldom repeats the question's words: they are in the message before it, or somewhere in the same
exchange. So a term counts for the messages near it too. Scores are log-odds.
"""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memex.conversation.message import Stored
from memex.conversation.question import Question, is_exact
from memex.conversation.weights import HALF_LIFE, WEIGHTS
from memex.search.query import Term
from memex.search.terms import fold

LONGEST = 150
"""Tokens. Of a longer message, only the part that matches is shown."""
_NEAR, _REACH = 2, 10
"""How many messages away a word counts as near, and as of the same topic."""


class Posting(NamedTuple):
    term: Term
    weight: float
    """Rare terms weigh more."""
    ids: Sequence[int]
    """The messages that hold it, in order."""


class Match(NamedTuple):
    message: Stored
    score: float
    coverage: float
    """The share of the question that the message itself holds."""
    terms: int
    is_exact: bool


def candidates(postings: Sequence[Posting], most: int) -> set[int]:
    """The messages that hold most of the question, and their neighbours."""
    own: dict[int, float] = defaultdict(float)
    for posting in postings:
        for id in posting.ids:
            own[id] += posting.weight
    near: dict[int, float] = defaultdict(float)
    for weight, id in heapq.nlargest(most // 2, zip(own.values(), own, strict=True)):
        for step in range(-_NEAR, _NEAR + 1):
            near[id + step] += weight
    return set(heapq.nlargest(most, near, key=lambda id: near[id] + own.get(id, 0.0)))


def rank(
    question: Question, postings: Sequence[Posting], rows: Sequence[Stored], meanings: Mapping[int, float], session: str
) -> list[Match]:
    """`rows`, best first. `meanings` has the likeness, from 0 to 1, of those that were found by their meaning."""
    speakers = {row.speaker for row in rows}
    words = {term.text for term in question.terms}
    named = {speaker for speaker in speakers if words.intersection(fold(speaker).split())}
    held = {row.id: _held(row, postings) for row in rows}
    own, near, topic = (max([1.0, *(each[part] for each in held.values())]) for part in range(3))
    total = sum(posting.weight for posting in postings) or 1.0
    newest = max((row.at for row in rows), default=0.0)
    matches = []
    for row in rows:
        has = held[row.id]
        score = WEIGHTS.own * has.own / own + WEIGHTS.near * has.near / near + WEIGHTS.topic * has.topic / topic
        score += WEIGHTS.exact * has.is_exact + WEIGHTS.meaning * meanings.get(row.id, 0.0)
        score += WEIGHTS.speaker * (row.speaker in named) + WEIGHTS.role * (row.role == question.role)
        score += WEIGHTS.date * question.period.fit(date.fromtimestamp(row.at)) if question.period else 0.0
        score += WEIGHTS.recent * 0.5 ** ((newest - row.at) / HALF_LIFE) + WEIGHTS.session * (row.session == session)
        # A long message scores higher on everything by chance, so its length is taken off.
        score += row.salience - math.log(min(row.tokens, LONGEST) + 5) + WEIGHTS.quiet * row.quiet
        matches.append(Match(row, score, has.weight / total, has.terms, has.is_exact))
    return sorted(matches, key=lambda match: (-match.score, -match.message.id))


class _Held(NamedTuple):
    own: float
    near: float
    topic: float
    weight: float
    terms: int
    is_exact: bool


def _held(row: Stored, postings: Sequence[Posting]) -> _Held:
    own = near = topic = 0.0
    count, exact = 0, False
    for term, weight, ids in postings:
        at = bisect_left(ids, row.id)
        distance = min((abs(id - row.id) for id in ids[max(at - 1, 0) : at + 1]), default=math.inf)
        if distance > _REACH:
            continue
        topic += weight * WEIGHTS.fading**distance
        near += weight * (distance <= _NEAR)
        if not distance:
            own, count, exact = own + weight, count + 1, exact or ((weight > 2 or len(ids) <= 3) and is_exact(term))
    dilution = 1 + WEIGHTS.dilution * math.log(max(1.0, row.tokens / LONGEST))
    return _Held(own / dilution, near / dilution, topic, own, count, exact)
