"""Ranking a passage for a query: by its own words, its headings, and the document that it stands in."""

import datetime
import math
import re
import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import compress, pairwise
from operator import mul
from typing import NamedTuple

from memex.search import answer_kinds, dates, scores, terms, words
from memex.search.matching import Match, Matcher
from memex.search.query import Term


class Signals(NamedTuple):
    """What speaks for a passage or against it. Most are a share of the query, from 0 to 1."""

    passage: float
    """BM25 of the passage, with its headings and its document's path."""
    paragraph: float
    """The most that any few hundred characters hold."""
    anywhere: float
    """What the passage holds at all. It takes back part of the two above, so scattered words count for little."""
    sentence: float
    """The most that a sentence or a table's row holds, with the headings. Common words count as much as rare ones."""
    pairs: float
    """The query's neighbouring words that are neighbours in the passage too."""
    answer: float
    """The most that a sentence holds which has the kind of answer asked for: a number, a time or a definition."""
    lateness: float
    """How late in the passage the words first appear. A text names its subject early."""
    heading: float
    """The share of the headings' own words that the query has: 1 for "Aliases", and less for "Deleting aliases"."""
    heading_pairs: float
    limits: float
    """1 if the query asks for a number, and a heading announces limits."""
    document: float
    """BM25 of the whole document."""
    folder: float
    """The words in the document's folder, address or source, which often name the product."""
    position: float
    """How far into its document a subsection stands."""
    links: float
    """The share of the passage that is the addresses of links, as in a table of contents."""


WEIGHTS = Signals(
    passage=3.0,
    paragraph=3.4,
    anywhere=-2.0,
    sentence=4.2,
    pairs=4.0,
    answer=3.2,
    lateness=-3.2,
    heading=2.8,
    heading_pairs=3.2,
    limits=3.3,
    document=2.4,
    folder=4.0,
    position=-1.2,
    links=-3.2,
)
"""Log-odds, fitted to the tuned questions of `benchmarks/search_quality.py` and rounded."""
FURTHER = 0.85
"""What is left of a score when the same document has a better passage."""
HEADING_USES = 2.0
"""A word in a heading counts as so many uses in the text."""
K1 = 2.0
PARAGRAPH = 400
"""Characters."""
FAR = 8
"""From this passage on, all are equally far into their document."""

_SENTENCE_END = re.compile(r"[.!?] |[\n。！？]")
_LIMITS = re.compile("limit|quota")
_FILE_NAME = re.compile(r"/[^/ ]*(?= |$)")
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation, " "))
_MOST_PAIRS = 16


class Score(NamedTuple):
    value: float
    """Above zero."""
    coverage: float


class Collection(NamedTuple):
    passages: int
    mean_length: float


class Candidate(NamedTuple):
    text: str
    """Without the addresses of its links."""
    links: float
    heading: str
    title: str
    place: str
    """The document's source, and its path or address."""
    position: int
    document: Sequence[float]
    """For each term, BM25's factor in the whole document."""
    is_dated: bool
    """Whether the query names a date, and the passage has one to compare with it."""


class Ranker:
    def __init__(self, question: str, asked: Sequence[Term], counts: Sequence[float], within: Collection) -> None:
        """`counts` has, for each term, the number of passages that hold it."""
        self.matcher = Matcher(asked)
        self.expected = answer_kinds.expected(question)
        self.period, date = dates.asked_about(question, datetime.date.today())
        rare = [term.weight * scores.rarity(count, within.passages) for term, count in zip(asked, counts, strict=True)]
        # A word that no passage holds lowers the coverage, but must not shrink the others beside the fixed signals.
        self.weights = _over(rare, compress(rare, counts))
        self._plain = _over([term.weight for term in asked], (term.weight for term in compress(asked, counts)))
        self._total = sum(self.weights) or 1.0
        self._mean_length = within.mean_length or 1.0
        self._of_date = {index for index, term in enumerate(asked) if term.text in (date, *words.split(date))}
        written = words.split(question.replace(date, "") if date else question)
        self._stems = set(map(words.stem, written))
        pairs = list(pairwise(written[:_MOST_PAIRS]))
        self._pairs = [(number, form) for number, pair in enumerate(pairs) for form in _side_by_side(*pair)]
        self._pair_count = len(pairs) or 1
        self._held_by = cache(lambda label: strongest(self.matcher.find(terms.unaccent(label))))

    def score(self, candidate: Candidate) -> Score:
        signals = self.signals(candidate)
        return Score(_positive(sum(map(mul, WEIGHTS, signals))), signals.anywhere)

    def signals(self, candidate: Candidate) -> Signals:
        text, weights = terms.unaccent(candidate.text), self.weights
        headings = f"{candidate.title} {candidate.heading}"
        body, headed = self.matcher.find(text), self._held_by(headings)
        coverage = weigh(strongest(body) | headed, weights)
        given = self._held_by(candidate.place) | headed
        if candidate.is_dated:
            # The date counts once, and the same however it is written.
            given = {term: strength for term, strength in given.items() if term not in self._of_date}
            body = [match for match in body if match.term not in self._of_date]
        density, lower_headings = terms.density(text), terms.fold(headings)
        bounds = [end.end() for end in _SENTENCE_END.finditer(text)]
        sentences = _by_sentence(body, bounds)
        expected = self.expected.finditer(text) if self.expected else ()
        answering = sentences.keys() & {bisect_right(bounds, found.start()) for found in expected}
        firsts = {term: start * strength for start, term, strength in reversed(body) if term not in given}
        is_subsection = terms.HEADING_SEPARATOR in candidate.heading
        own_words = _keywords(candidate.heading or candidate.title)
        # Pairs and headings know nothing of rarity, so they count only as far as the rare words are there too.
        return Signals(
            passage=self._bm25(given, body, len(text), density),
            paragraph=_best_window(weights, body, PARAGRAPH / density),
            anywhere=coverage / self._total,
            sentence=max((weigh(held | given, self._plain) for held in sentences.values()), default=0.0),
            pairs=coverage * self._pairs_in(text.lower()),
            answer=max((weigh(sentences[number] | given, weights) for number in answering), default=0.0),
            lateness=weigh(firsts, weights) / (len(text) or 1),
            heading=coverage * len(own_words & self._stems) / (len(own_words) or 1),
            heading_pairs=coverage * self._pairs_in(lower_headings),
            limits=self.expected is answer_kinds.NUMBER and bool(_LIMITS.search(lower_headings)),
            document=sum(map(mul, weights, candidate.document)),
            folder=weigh(self._held_by(_FILE_NAME.sub("", candidate.place)), self._plain),
            position=math.log(1 + min(candidate.position, FAR), 1 + FAR) * is_subsection,
            links=candidate.links,
        )

    def _bm25(self, given: Mapping[int, float], body: Sequence[Match], length: int, density: float) -> float:
        """`density` is how much more a character says in this script than in English."""
        use = 1 / (1 - scores.B + scores.B * length / self._mean_length)
        counts = defaultdict(float, {term: HEADING_USES * strength for term, strength in given.items()})
        for _, term, strength in body:
            counts[term] += use * strength
        k1 = K1 / math.sqrt(density)  # a character repeats by chance more than a word does
        # However often a synonym is used, it is worth less than the word itself.
        tops = strongest([*body, *(Match(0, *each) for each in given.items())])
        return weigh(
            {term: top * scores.saturation(counts[term] / top, k1=k1) for term, top in tops.items()}, self.weights
        )

    def _pairs_in(self, lower: str) -> float:
        spaced = f" {' '.join(lower.translate(_PUNCTUATION).split())} "
        return len({number for number, pair in self._pairs if pair in spaced}) / self._pair_count


def strongest(matches: Iterable[Match]) -> dict[int, float]:
    best: dict[int, float] = {}
    for _, term, strength in matches:
        if strength > best.get(term, 0.0):
            best[term] = strength
    return best


def weigh(strengths: Mapping[int, float], weights: Sequence[float]) -> float:
    return sum([weights[term] * strength for term, strength in strengths.items()])


def _positive(value: float) -> float:
    """In the same order, and nearly the same above 2. Callers compare scores by their ratio."""
    return max(value, 0.0) + math.log1p(math.exp(-abs(value)))


def _over(weights: Sequence[float], counted: Iterable[float]) -> list[float]:
    total = sum(counted) or sum(weights) or 1.0
    return [weight / total for weight in weights]


@lru_cache(maxsize=1024)
def _keywords(heading: str) -> frozenset[str]:
    return frozenset(words.keywords(heading))


def _side_by_side(one: str, other: str) -> set[str]:
    """The ways in which two neighbouring words may stand in text that has only words and single spaces."""
    second = f"{other} " if other in words.FILLER else words.root(other)
    firsts = [one] if one in words.FILLER else [one, f"{one}s", one.removesuffix("s")]
    return {f" {first} {second}" for first in firsts}


def _by_sentence(matches: Sequence[Match], bounds: Sequence[int]) -> dict[int, dict[int, float]]:
    found: dict[int, dict[int, float]] = {}
    for start, term, strength in matches:
        held = found.setdefault(bisect_right(bounds, start), {})
        if strength > held.get(term, 0.0):
            held[term] = strength
    return found


def _best_window(weights: Sequence[float], matches: Sequence[Match], width: float) -> float:
    """The most weight that any `width` characters hold."""
    best = total = 0.0
    inside: dict[int, tuple[int, float]] = {}
    first = 0
    for start, term, strength in matches:
        gain = weights[term] * strength
        total += gain - inside.get(term, (0, 0.0))[1]
        inside[term] = start, gain
        while matches[first].start < start - width:
            left, leaving, _ = matches[first]
            if leaving in inside and inside[leaving][0] == left:
                total -= inside.pop(leaving)[1]
            first += 1
        best = max(best, total)
    return best
