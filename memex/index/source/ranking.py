"""Ranking a project's files for a query. A file's score is the weighted sum of its signals.

A term counts once in a passage, so its count in a file is the number of passages that hold it. FTS5 gives those
without scoring any, which makes a query of several hundred terms affordable.
"""

import heapq
import math
import operator
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from memex.index.source import file_names
from memex.index.source.path_filter import Keep
from memex.index.source.question import Question, Term
from memex.index.source.roles import Role
from memex.index.source.store import SHIFT, File
from memex.index.source.tree import Tree
from memex.search import fts, scores, terms


class Signals(NamedTuple):
    """The first eight are shares of the best candidate's. Most others run from 0 to 1."""

    text: float
    """BM25 of the whole file."""
    title: float
    """The same for a report's first line alone."""
    breadth: float
    """The terms that it holds, however often."""
    concentration: float
    """Its share of all the passages that hold each term."""
    passages: float
    """The scores of its three best passages."""
    heading: float
    """The terms in the best name that it defines, times the share of that name which they make up."""
    defines: float
    """The query's identifiers that it defines, each shared among the files that do."""
    folders: float
    file_name: float
    """The share of the words in the file's name that the question or title holds."""
    named: float
    size: float
    passes_names_on: float
    other_role: float
    """A test, a document, an example or a vendored copy that the query does not ask for."""
    asked_role: float


# fmt: off
QUESTION = Signals(
    text=1.3, title=0.0, breadth=0.5, concentration=0.4, passages=1.4, heading=2.0, defines=1.0,
    folders=1.8, file_name=3.0, named=5.0, size=0.25, passes_names_on=-1.0,
    other_role=-3.0, asked_role=2.0,
)
REPORT = Signals(
    text=0.6, title=1.6, breadth=1.5, concentration=0.8, passages=2.2, heading=1.3, defines=0.6,
    folders=1.2, file_name=1.3, named=2.0, size=0.1, passes_names_on=0.0,
    other_role=-5.5, asked_role=0.0,
)
# fmt: on
_SHARED = 8
_CANDIDATES = 60
_OTHER_ROLE = 0.6
"""Before all signals are known, what a file of another role is taken to be worth beside source."""
_MOST_HEADINGS = 300
"""A word in more names than this, times its weight, says nothing of where it is defined."""
_IN_HEADING = 0.5
_PASSAGE_LENGTH, _PASSAGE_K1 = 700, 0.6
_PLACES, _CLOSE_PASSAGE = 3, 0.4
"""A hit shows up to so many passages, of those that have this share of its best one's score."""


class Ranked(NamedTuple):
    path: str
    score: float
    coverage: float
    places: list[tuple[int, int]]
    """The first and last lines of its best passages."""
    named_line: int | None = None


class _Postings(NamedTuple):
    term: Term
    passages: list[int]
    files: Counter[int]
    rarity: float
    """Among files."""


class Ranking:
    def __init__(self, tree: Tree, question: Question, keep: Keep) -> None:
        self._question, self._store, self._keep = question, tree.store, keep
        self._files = {file.id: file for file in tree.files.values() if file.passages}
        self._mean_size = sum(file.size for file in self._files.values()) / (len(self._files) or 1)
        self._total = sum(file.passages for file in self._files.values())
        self._layout = cache(lambda file_id: self._store.layout(self._files[file_id]))
        self._terms = [self._postings(term, term.expression) for term in question.terms]
        self._headings = [self._postings(one.term, f"heading : ({one.term.expression})") for one in self._telling()]
        paths = (file.path for file in self._files.values())
        self._named, self._named_lines = file_names.named(question.places, paths)
        self._defines = self._defining()

    @property
    def stem_weights(self) -> dict[str, float]:
        return {one.term.stems[0]: one.term.weight * one.rarity for one in self._terms if len(one.term.stems) == 1}

    def best(self, count: int) -> Iterator[Ranked]:
        """Best first. There are at least `count`, if that many match."""
        weights = REPORT if self._question.is_report else QUESTION
        scored = [(math.fsum(map(operator.mul, weights, found)), file) for file, found in self.signals(count).items()]
        for score, file in sorted(scored, key=lambda item: (-item[0], item[1].path)):
            best = heapq.nlargest(_PLACES, self._passages(file)[0].items(), key=lambda item: item[1])
            close = [passage for passage, value in best if value >= _CLOSE_PASSAGE * best[0][1]]
            spans = [self._lines(file, passage) for passage in close]
            coverage = self._coverage(file, close[:1])
            yield Ranked(file.path, score, coverage, spans or [(1, 40)], self._named_lines.get(file.path))

    def signals(self, count: int) -> dict[File, Signals]:
        found = {file: self._signals(file) for file in self._candidates(max(count, _CANDIDATES))}
        # Tests and docs repeat a query's words the most, and would make all source look alike.
        tops = [
            max((one[at] * (_OTHER_ROLE if one.other_role else 1.0) for one in found.values()), default=0.0) or 1.0
            for at in range(_SHARED)
        ]
        return {
            file: Signals._make([*(value / top for value, top in zip(one, tops, strict=False)), *one[_SHARED:]])
            for file, one in found.items()
        }

    def _postings(self, term: Term, expression: str) -> _Postings:
        passages = self._store.matching(expression)
        files = Counter(map(SHIFT.__rrshift__, passages))
        if stale := files.keys() - self._files.keys():
            passages = [passage for passage in passages if passage >> SHIFT not in stale]
            files = Counter(map(SHIFT.__rrshift__, passages))
        return _Postings(term, passages, files, scores.rarity(len(files), len(self._files)))

    def _telling(self) -> list[_Postings]:
        """In a report, a word that most files hold is not worth the time."""
        most = len(self._files) / 2 if self._question.is_report and len(self._files) > _CANDIDATES else math.inf
        return [one for one in self._terms if 0 < len(one.files) <= most]

    def _candidates(self, count: int) -> list[File]:
        rough: dict[int, float] = defaultdict(float)
        for one in self._telling() or self._terms:
            weight = one.term.weight * one.rarity
            for file_id, uses in one.files.items():
                rough[file_id] += weight * scores.saturation(uses, self._files[file_id].size / self._mean_size)
        certain = {file.id for file in self._files.values() if file.path in self._named}
        certain |= {file_id for file_id, share in self._defines.items() if share >= 0.25}
        allowed = {file_id for file_id in rough.keys() | certain if self._keep(self._files[file_id].path)}
        for expression in self._question.required:
            allowed &= set(map(SHIFT.__rrshift__, self._store.matching(expression)))
        for expression in self._question.excluded:
            allowed -= set(map(SHIFT.__rrshift__, self._store.matching(expression)))
        best = heapq.nlargest(
            count, allowed, key=lambda at: rough[at] * (_OTHER_ROLE if self._is_other(self._files[at]) else 1.0)
        )
        return [self._files[file_id] for file_id in sorted({*best, *(certain & allowed)})]

    def _defining(self) -> dict[int, float]:
        shares: dict[int, float] = defaultdict(float)
        for name, weight in self._question.names.items():
            matches = self._store.matching(f"heading : {fts.quoted(name)}")
            live = [passage for passage in matches if passage >> SHIFT in self._files]
            if len(live) > _MOST_HEADINGS * weight:
                continue
            exact = {passage >> SHIFT for passage in live if _bare(self._name(passage)) == _bare(name)}
            for file_id in exact:
                shares[file_id] += weight / (sum(self._files[one].role == Role.SOURCE for one in exact) or len(exact))
        return shares

    def _signals(self, file: File) -> Signals:
        in_passages, in_headings = self._passages(file)
        path = file_names.words_of(file.path)
        words = [one for one in self._terms if len(one.term.stems) == 1]
        titled = {one.term.stems[0] for one in words if one.term.in_title}
        length = file.size / self._mean_size
        held = [
            (one, one.rarity * scores.saturation(uses, length)) for one in self._terms if (uses := one.files[file.id])
        ]
        # A document's heading is a sentence on the subject, and no definition.
        has_names = not (file.role == Role.DOCS and self._is_other(file))
        return Signals(
            text=sum(one.term.weight * value for one, value in held),
            title=sum(value for one, value in held if one.term.in_title),
            breadth=sum(one.term.weight * one.rarity for one, _ in held),
            concentration=sum(one.term.weight * one.rarity * one.files[file.id] / len(one.passages) for one, _ in held),
            passages=sum(heapq.nlargest(3, in_passages.values())),
            heading=max(in_headings.values(), default=0.0) * has_names,
            defines=self._defines.get(file.id, 0.0) * has_names,
            folders=sum(one.term.weight * one.rarity for one in words if one.term.stems[0] in path.folders),
            file_name=sum(stem in titled for stem in path.name) / (len(path.name) or 1),
            named=self._named.get(file.path, 0.0),
            size=math.log(file.size + 200),
            passes_names_on=float(file_names.passes_names_on(file.path)),
            other_role=float(self._is_other(file)),
            asked_role=float(file.role in self._question.roles),
        )

    def _passages(self, file: File) -> tuple[dict[int, float], dict[int, float]]:
        """The score of each passage that matches, and that of its heading alone."""
        body: dict[int, float] = defaultdict(float)
        heading: dict[int, float] = defaultdict(float)
        matched: Counter[int] = Counter()
        weights = {}
        for one in self._terms:
            if file.id in one.files:
                weights[one.term] = weight = one.term.weight * scores.rarity(len(one.passages), self._total)
                for passage in _of_file(one.passages, file):
                    body[passage] += weight
        for one in self._headings:
            for passage in _of_file(one.passages, file) if file.id in one.files else ():
                heading[passage] += weights.get(one.term, 0.0)
                matched[passage] += len(one.term.stems)
        lengths = self._layout(file.id).lengths
        for passage, value in body.items():
            length = lengths[passage % (1 << SHIFT)] / _PASSAGE_LENGTH
            body[passage] = value * scores.saturation(1, length, _PASSAGE_K1) + _IN_HEADING * heading[passage]
        fits = {at: heading[at] * min(1.0, count / _word_count(self._name(at))) for at, count in matched.items()}
        return body, fits

    def _coverage(self, file: File, best: Sequence[int]) -> float:
        """A term that is in the file, but not in its best passage or its path, counts half."""
        path = file_names.words_of(file.path)
        held = total = 0.0
        for one in self._terms:
            total += (weight := one.term.weight * one.rarity)
            in_name = any(stem in path.name for stem in one.term.stems[:1])
            is_near = in_name or not set(best).isdisjoint(_of_file(one.passages, file))
            held += weight * (1.0 if is_near else 0.5 if file.id in one.files else 0.0)
        return held / (total or 1.0)

    def _is_other(self, file: File) -> bool:
        return file.role != Role.SOURCE and file.role not in self._question.roles

    def _name(self, passage: int) -> str:
        return self._layout(passage >> SHIFT).names[passage % (1 << SHIFT)]

    def _lines(self, file: File, passage: int) -> tuple[int, int]:
        layout, at = self._layout(file.id), passage % (1 << SHIFT)
        first, *following = layout.first_lines[at : at + 2]
        return first, max(first, following[0] - 1) if following else first + layout.lengths[at]


def _of_file(passages: list[int], file: File) -> list[int]:
    return passages[bisect_left(passages, file.id << SHIFT) : bisect_left(passages, (file.id + 1) << SHIFT)]


@lru_cache(maxsize=8192)
def _word_count(name: str) -> int:
    return sum(len(terms.parts(word)) for word in re.split(r"[\W_]+", name) if word) or 1


def _bare(name: str) -> str:
    return name.lower().replace("_", "")
