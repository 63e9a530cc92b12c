"""Ranking a passage for a query: by its own words, its headings, and the document that it stands in."""

import datetime
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import compress
from operator import mul
from typing import NamedTuple
from urllib.parse import unquote

from memex.search import answer_kinds, dates, scores, terms, words
from memex.search.coverage import strongest, weigh
from memex.search.matching import Matcher
from memex.search.nearness import Gauge, Matched, Nearness
from memex.search.query import Term


class Signals(NamedTuple):
    """What speaks for a passage or against it. Most are a share of the query's weight, from 0 to 1."""

    passage: float
    """BM25 of the passage, with its headings and its document's path."""
    repeats: float
    """Like BM25, but not marked down for length: a long passage that keeps using the words is about them."""
    sample: float
    """1 if the query asks how to do something, and the passage has a code sample."""
    default: float
    """1 if the query asks for a default, and the passage names one. The word is too common to weigh much by itself."""
    lead: float
    """What its headings and its first `LEAD` characters hold."""
    stub: float
    """1 for a section of a longer document that is under `STUB` characters, which seldom has more than a title."""
    first: float
    """1 for a document's first passage."""
    lateness: float
    """How late in the passage the words first appear. A text names its subject early."""
    links: float
    """The share of the passage that is the addresses of links, as in a table of contents."""
    narrower: float
    """Grows with the headings' words that make the subject narrower than the query's: "Deleting", but not "Using"."""
    on_subject: float
    """What the headings and the path hold, if no word makes the subject narrower."""
    same_heading: float
    """Near 1 only if the last heading is the question, word for word."""
    limits: float
    """1 if the query asks for a number, and a heading announces limits."""
    bound: float
    """What it holds, if the query asks for a number and the text has a word such as "maximum"."""
    example: float
    """1 if its headings or its file's name announce an example, which the query did not ask for."""
    overview: float
    """1 if a heading announces an overview."""
    document: float
    """BM25 of the whole document."""
    opening: float
    """What the document's first `OPENING` characters hold."""
    title: float
    """What its first `TITLE` characters hold, which are its title and its first sentence."""
    folder: float
    """The words in the document's folder, address or source, which often name the product."""
    narrower_name: float
    """Like `narrower`, for the file's name: `buckets.md` is more general than `outposts-delete-buckets.md`."""
    recommended: float
    """The most that the text around a link to the document holds, in another candidate."""
    cited: float
    """Grows with the number of other candidates' documents that link to it."""


class Weights(NamedTuple):
    signals: Signals
    nearness: Nearness


WEIGHTS = Weights(
    Signals(
        passage=3.6,
        repeats=1.0,
        sample=1.1,
        default=3.6,
        lead=1.7,
        stub=-1.9,
        first=0.0,
        lateness=-1.5,
        links=-0.5,
        narrower=-1.1,
        on_subject=0.0,
        same_heading=3.0,
        limits=3.9,
        bound=2.0,
        example=-1.5,
        overview=0.0,
        document=2.3,
        opening=2.0,
        title=2.0,
        folder=2.2,
        narrower_name=-0.6,
        recommended=1.4,
        cited=0.7,
    ),
    Nearness(paragraph=0.0, paragraph_words=0.0, phrase=2.9, sentence=3.0, second_sentence=0.0, pairs=3.9, answer=2.2),
)
"""Log-odds for manuals, fitted to the tuned questions of `benchmarks/search_quality.py` and rounded."""
FOR_DEFINITION = Weights(
    WEIGHTS.signals._replace(first=2.1, on_subject=3.2, overview=1.6, narrower_name=-3.9), WEIGHTS.nearness
)
"""For "What is X?", which the opening of the page on X answers."""
FOR_NUMBER = Weights(WEIGHTS.signals._replace(opening=0.2, title=0.0), WEIGHTS.nearness._replace(answer=4.4))
"""A limit stands in one sentence or row, often of a page on something else."""
UNDIVIDED = Weights(
    WEIGHTS.signals._replace(
        passage=2.0, repeats=0.0, lateness=-2.7, lead=0.0, narrower=0.0, document=0.0, opening=1.2, title=0.0
    ),
    Nearness(paragraph=3.0, paragraph_words=3.0, phrase=1.0, sentence=4.4, second_sentence=1.8, pairs=4.0, answer=2.6),
)
"""For a question about texts with no sections, such as notes and conversations. Its answer is in one or two sentences.

A few keywords ask for a text on that subject, so `WEIGHTS` holds for them.
"""
DIVIDED_SHARE = 0.25
"""`WEIGHTS` also holds when this share of the candidates are sections of a longer document."""
FURTHER = 0.9
"""What is left of a score when the same document has a better passage."""
LIKELY_NEARNESS = 6.0
"""Times a passage's coverage: what its nearness is expected to add, before that is measured."""
HEADING_USES = 2.0
"""A word in a heading counts as so many uses in the text."""
K1 = 2.0
STUB, LEAD, TITLE, OPENING = 200, 250, 200, 600
"""Characters."""

_LIMITS = re.compile("(?<!de)limit|quota(?!t)")
_BOUNDS = ("maximum", "Maximum", "limit", "up to", "at most", "no more than", "exceed")
_EXAMPLE = re.compile(r"(?<![a-z])(?:exampl|sampl(?!ing)|tutori)")
_OVERVIEW = re.compile("overview|introduc|what is|what are|welcome|concepts|description")
_FRAMING = frozenset(
    words.stems(
        "use working managing understanding how about overview introduction concepts basics description reference "
        "guide manual chapter page class"
    )
)
_ASKS = re.compile(r"(?i)[?？؟;]\s*$|^\W*(?:wh(?:at|en|ere|ich|o|ose|y)|how|did|does|is|was|has)\b")
_ASKS_HOW = re.compile("(?i)how (?:do|can|to) ")
_FILE_NAME = re.compile(r"/[^/ ]*(?= |$)")
_QUERY_STRING = re.compile(r"\?[^\s?]*$")
_ACRONYM = re.compile(r"\b[A-Z]{3,5}\b")
_MOST_MENTIONS = _MOST_ACRONYMS = 4


class Score(NamedTuple):
    value: float
    """Above zero."""
    coverage: float


class Collection(NamedTuple):
    passages: int
    mean_length: float


class Document(NamedTuple):
    title: str
    place: str
    """Its source, and its path or address."""
    opening: str
    sections: int
    terms: Sequence[float]
    """For each term, BM25's factor in the whole document."""
    mentions: Sequence[str]
    """The text around a link to it, from each other candidate's document that has one."""


class Candidate(NamedTuple):
    text: str
    """Without the addresses of its links."""
    links: float
    heading: str
    is_first: bool
    is_dated: bool
    """Whether the query names a date, and the passage has one to compare with it."""
    document: Document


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
        self._asks = bool(_ASKS.search(question))
        self._asks_how = bool(_ASKS_HOW.search(question))
        self.asks_what, self.asks_number = bool(answer_kinds.subject(question)), self.expected is answer_kinds.NUMBER
        self._weights = FOR_DEFINITION if self.asks_what else FOR_NUMBER if self.asks_number else WEIGHTS
        self._asks_for_default = answer_kinds.asks_for_default(question)
        self._asks_for_example = bool(_EXAMPLE.search(question.lower()))
        self._acronyms = {
            acronym: re.compile(r"\b" + "[ -]".join(f"{letter}[a-z]+" for letter in acronym))
            for acronym in _ACRONYM.findall(question)[:_MOST_ACRONYMS]
            if self.asks_what
        }
        self._of_date = {index for index, term in enumerate(asked) if term.text in (date, *words.split(date))}
        written = words.split(question.replace(date, "") if date else question)
        self._stems = set(map(words.stem, written))
        self._gauge = Gauge(written, self.weights, self._plain, self.expected)
        self._matches_in = cache(lambda label: self.matcher.find(terms.unaccent(label)))
        self._held_by = cache(lambda label: strongest(self._matches_in(label)))

    def scores(self, candidates: Sequence[Candidate], finalists: int) -> list[Score]:
        """Among sections, only the likeliest `finalists` gain by their nearness, which takes longest to measure."""
        divided = sum(bool(each.heading) and each.document.sections > 1 for each in candidates)
        weights = UNDIVIDED if self._asks and divided < DIVIDED_SHARE * len(candidates) else self._weights
        candidates = list(map(self._abbreviated, candidates)) if self._acronyms else candidates
        passages = list(map(self._matched, candidates))
        values = [sum(map(mul, weights.signals, signals)) for signals in map(self._signals, candidates, passages)]
        likely = [value + LIKELY_NEARNESS * passage.coverage for value, passage in zip(values, passages, strict=True)]
        ranked = sorted(range(len(likely)), key=likely.__getitem__, reverse=True)
        for at in ranked if weights is UNDIVIDED else ranked[:finalists]:
            values[at] += sum(map(mul, weights.nearness, self._gauge.measure(passages[at], weights.nearness)))
        return [
            Score(_positive(value), passage.coverage / self._total)
            for value, passage in zip(values, passages, strict=True)
        ]

    def _abbreviated(self, candidate: Candidate) -> Candidate:
        """A title often spells out what a question abbreviates: "Simple Queue Service" for SQS."""
        heading = candidate.heading
        for acronym, spelt_out in self._acronyms.items():
            heading = spelt_out.sub(acronym, heading)
        return candidate._replace(heading=heading)

    def _matched(self, candidate: Candidate) -> Matched:
        text, document = terms.unaccent(candidate.text), candidate.document
        body, headed = self.matcher.find(text), self._held_by(f"{document.title} {candidate.heading}")
        coverage = weigh(strongest(body) | headed, self.weights)
        given = self._held_by(document.place) | headed
        if candidate.is_dated:
            # The date counts once, and the same however it is written.
            given = {term: strength for term, strength in given.items() if term not in self._of_date}
            body = [match for match in body if match[1] not in self._of_date]
        return Matched(text, body, given, coverage, terms.density(text))

    def _signals(self, candidate: Candidate, passage: Matched) -> Signals:
        text, body, given, coverage, _ = passage
        document, weights = candidate.document, self.weights
        lower_headings = terms.fold(f"{document.title} {candidate.heading}")
        firsts = {term: start * strength for start, term, strength in reversed(body) if term not in given}
        uses = Counter([term for _, term, _ in body])
        own_words = _keywords(candidate.heading or document.title)
        last = _stems(candidate.heading.rpartition(terms.HEADING_SEPARATOR)[2] or document.title)
        opening = self._matches_in(document.opening)
        folder, name = _FILE_NAME.sub("", document.place), _keywords(_file_name(document.place))
        neutral = self._stems | _FRAMING | _keywords(folder)
        narrower = len(own_words - neutral)
        return Signals(
            passage=self._bm25(passage),
            sample=self._asks_how and "```" in text,
            default=self._asks_for_default and ("default" in text or "Default" in text),
            lead=weigh(given | strongest(match for match in body if match[0] < LEAD), weights),
            stub=len(text) < STUB and document.sections > 1,
            repeats=weigh({term: math.log1p(count) / 2 for term, count in uses.items()}, weights),
            first=candidate.is_first,
            narrower=math.log1p(narrower),
            on_subject=0.0 if narrower else weigh(given, weights),
            narrower_name=math.log1p(len(name - neutral)),
            lateness=weigh(firsts, weights) / (len(text) or 1),
            links=candidate.links,
            same_heading=(len(last & self._stems) / (len(last | self._stems) or 1)) ** 3,
            limits=self.asks_number and bool(_LIMITS.search(lower_headings)),
            bound=coverage * (self.asks_number and _names_a_bound(text)),
            example=not self._asks_for_example and bool(_EXAMPLE.search(" ".join([lower_headings, *name]))),
            overview=bool(_OVERVIEW.search(lower_headings)),
            document=sum(map(mul, weights, document.terms)),
            opening=weigh(self._held_by(document.opening), weights),
            title=weigh(strongest(match for match in opening if match[0] < TITLE), weights),
            folder=weigh(self._held_by(folder), self._plain),
            recommended=max(
                [weigh(self._held_by(around), weights) for around in document.mentions[:_MOST_MENTIONS]], default=0.0
            ),
            cited=math.log1p(len(document.mentions)),
        )

    def _bm25(self, passage: Matched) -> float:
        text, body, given, _, density = passage
        use = 1 / (1 - scores.B + scores.B * len(text) / self._mean_length)
        counts = defaultdict(float, {term: HEADING_USES * strength for term, strength in given.items()})
        for _, term, strength in body:
            counts[term] += use * strength
        k1 = K1 / math.sqrt(density)  # a character repeats by chance more than a word does
        # However often a synonym is used, it is worth less than the word itself.
        tops = strongest([*body, *((0, *each) for each in given.items())])
        return weigh(
            {term: top * scores.saturation(counts[term] / top, k1=k1) for term, top in tops.items()}, self.weights
        )


def _positive(value: float) -> float:
    """In the same order, and nearly the same above 2. Callers compare scores by their ratio."""
    return max(value, 0.0) + math.log1p(math.exp(-abs(value)))


def _names_a_bound(text: str) -> bool:
    """A delimiter is no limit. Plain searches are many times quicker here than a pattern."""
    return any(map(text.replace("elimit", "").__contains__, _BOUNDS))


def _file_name(place: str) -> str:
    return unquote(_QUERY_STRING.sub("", place).rpartition("/")[2]).rsplit(".", 1)[0]


def _over(weights: Sequence[float], counted: Iterable[float]) -> list[float]:
    total = sum(counted) or sum(weights) or 1.0
    return [weight / total for weight in weights]


@lru_cache(maxsize=1024)
def _keywords(heading: str) -> frozenset[str]:
    return frozenset(words.keywords(heading))


@lru_cache(maxsize=1024)
def _stems(heading: str) -> frozenset[str]:
    return frozenset(words.stems(heading))
