"""The words of an intent, and how well a line answers it."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memex.digest.scoring.weights import Answer
from memex.search.scores import rarity

_OF_ANY_LOG = "find line lines list log logs looking output show want went"
# The ranker looks for these anyway, under many more spellings.
_ABOUT_FAILURE = """error errors fail fails failed failing failure failures broke broken break wrong cause caused root
    reason problem problems issue issues"""
_ABOUT_ANY_RUN = """build builds test tests run job ci command step first result results file files name names message
    messages exact stack trace details summary"""
_TERM = re.compile(r"\w+(?:[./:@-]+\w+)*")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_NEGATED = re.compile(r"(?:\b(?:not|non|except|other than)|n't)[ -](\w+)")
_MOST_TERMS = 12


class Hit(NamedTuple):
    relevance: float
    """From 0 to 1, the best line having 1."""
    focus: str
    """The rarest term in the line."""


class Intent:
    def __init__(self, text: str) -> None:
        self.asks_about_failure = False
        self.terms: list[str] = []
        self.negated: set[str] = set()
        if text.strip():
            self._read(text[:1000].lower())
        self.patterns = {term: re.compile(_whole(term)) for term in self.terms}
        self.byte_patterns = {term: re.compile(_any_case(term).encode()) for term in self.terms}
        """For text that `bytes.lower` has been through."""

    def _read(self, lower: str) -> None:
        # Most digests have no intent, and are spared the time that the stemmer takes to load.
        from memex.search import words

        written = _TERM.findall(_UNSPACED.sub(" ", lower))
        self.asks_about_failure = not set(written).isdisjoint(_ABOUT_FAILURE.split())
        ignored = words.FILLER.union(
            words.LIGHT, f"{_OF_ANY_LOG} {_ABOUT_FAILURE} {_ABOUT_ANY_RUN * self.asks_about_failure}".split()
        )
        terms = [words.root(word) if word.isalpha() else word for word in written if word not in ignored]
        terms += [pair for run in _UNSPACED.findall(lower) for pair in words.split(run)]
        terms += [part for term in terms if not term.isalnum() for part in re.findall(r"[^\W_]{3,}", term)]
        self.terms = [term for term in dict.fromkeys(terms) if len(term) > 1 or term.isdigit()][:_MOST_TERMS]
        self.negated = set(map(words.root, _NEGATED.findall(lower)))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def found_in(self, text: str) -> list[str]:
        lower = text.lower()
        return [term for term in self.terms if term in lower and self.patterns[term].search(lower)]

    def hits(self, texts: Iterable[str], elsewhere: Mapping[str, int] | None = None, total: int = 0) -> dict[int, Hit]:
        """The texts that answer, by index. For a sample, `elsewhere` counts each term in all `total` lines."""
        found = [self.found_in(text) for text in texts] if self else []
        counts = {
            term: max(sum(term in terms for terms in found), (elsewhere or {}).get(term, 0)) for term in self.terms
        }
        total = max(total, len(found))
        # "Which pods are not running?" is not answered by the many that are.
        unwanted = {term for term in self.negated & counts.keys() if counts[term] * 2 > total}
        found = [terms if unwanted.isdisjoint(terms) else [] for terms in found]
        weights = {term: rarity(count, total) for term, count in counts.items()}
        scores = {index: sum(weights[term] for term in terms) for index, terms in enumerate(found) if terms}
        best = max(scores.values(), default=1)
        return {
            index: Hit(score / best, max(found[index], key=weights.__getitem__))
            for index, score in scores.items()
            if score >= best * Answer.LEAST
        }


def _whole(term: str) -> str:
    """A number or a short word must stand alone. The literal comes first so that the search stays quick."""
    literal = re.escape(term)
    if term[0].isdigit():
        literal += rf"(?<![0-9]{literal})"
    elif len(term) < 4 and term.isascii():
        literal += rf"(?<![a-z]{literal})"
    return literal + "(?![0-9])" * term[-1].isdigit()


def _any_case(term: str) -> str:
    if term.isascii():
        return _whole(term)
    spellings = (spelling.encode().lower().decode() for spelling in (term, term.capitalize(), term.upper()))
    return "|".join(map(re.escape, dict.fromkeys(spellings)))
