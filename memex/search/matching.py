"""Where a query's terms occur in a passage, and how closely each occurrence matches."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memex.search import terms
from memex.search.query import WORD, Shape, Term
from memex.search.words import ENGLISH
from memex.search.words import stem as stem_of

SYNONYM = 0.5
_REST_OF_WORD = re.compile(f"(?:[^\\W_{terms.UNSPACED_LETTERS}]++|[{terms.VOWEL_SIGNS}])*+")


class Match(NamedTuple):
    start: int
    term: int
    """Its index in the query."""
    strength: float


class Matcher:
    def __init__(self, query_terms: Sequence[Term]) -> None:
        self._terms = query_terms
        self._needles = [_needles(term) for term in query_terms]
        self._strengths: list[dict[str, float]] = [{} for _ in query_terms]
        self._patterns = {
            index: re.compile(r"[\W_]{0,3}".join(map(re.escape, WORD.findall(term.text))))
            for index, term in enumerate(query_terms)
            if term.shape is Shape.LITERAL
        }

    def find(self, cased: str, most: int = 40) -> list[Match]:
        """The matches in text that has been through `terms.unaccent`, in order, up to `most` for a term."""
        lower = cased.lower().replace("ς", "σ")
        found: list[Match] = []
        for index, term in enumerate(self._terms):
            if term.shape is Shape.LITERAL:
                found += self._literals(index, lower)
                continue
            for needle in self._needles[index]:
                start, left = lower.find(needle), most
                while start >= 0 and left:
                    if strength := 1.0 if term.shape is Shape.GRAM else self._word(index, cased, lower, start):
                        found.append(Match(start, index, strength))
                        left -= 1
                    start = lower.find(needle, start + len(needle))
        found.sort()
        return found

    def _literals(self, index: int, lower: str) -> Iterator[Match]:
        text = self._terms[index].text
        lead = len(text) - len(text.lstrip("-_"))
        for match in self._patterns[index].finditer(lower) if WORD.search(text) else ():
            start = max(0, match.start() - lead)
            exact = lower.startswith(text, start)
            end = start + len(text) if exact else match.end()
            around = lower[max(0, (start if exact else match.start()) - 1) :][:1] * bool(start) + lower[end : end + 1]
            if not re.search("[a-z0-9]", around):
                if exact or text[-1] not in "+#":
                    yield Match(match.start(), index, 1.0 if exact and "_" not in around else 0.3 if lead else 0.6)
            elif len(text) > 5:
                yield Match(match.start(), index, 0.4)

    def _word(self, index: int, cased: str, lower: str, start: int) -> float:
        term = self._terms[index]
        rest = _REST_OF_WORD.match(lower, start, start + 60)
        word = rest[0] if rest else ""
        before = cased[start - 1 : start]
        if before.isalnum() and not cased[start : start + 1].isupper() and not terms.UNSPACED.match(before):
            # Inside a word: part of a compound, or after a prefix.
            inner = len(term.root) > (2 if term.language == "arabic" else 4) and word.startswith(term.root)
            return 0.0 if not inner else 0.25 if term.language == ENGLISH else 0.6
        strength = self._strength(index, word)
        if strength < 0.8 and not (written := cased[start : start + len(word)])[1:].islower():
            strength = max(strength, 0.8 * self._strength(index, terms.parts(written)[0].lower()))
        return strength if not before.isupper() or cased[start + 1 : start + 2].islower() else 0.0

    def _strength(self, index: int, word: str) -> float:
        known = self._strengths[index]
        if word not in known:
            known[word] = _likeness(self._terms[index], word)
        return known[word]


def _needles(term: Term) -> list[str]:
    if term.shape is not Shape.WORD:
        return [term.text]
    start = (term.root.rstrip("ey") if len(term.root) > 3 else term.root)[:5] or term.text
    # "copi", the stem of copy, is not how copy begins.
    others = [*term.forms, *(stem.removesuffix("i") for stem in term.synonyms)]
    needles = sorted({start, *others})
    return [needle for needle in needles if not any(needle != other and needle.startswith(other) for other in needles)]


def _likeness(term: Term, word: str) -> float:
    if word == term.text:
        return 1.0
    stem = stem_of(word, term.language)
    if word in term.forms or stem == stem_of(term.text, term.language):
        return 0.9
    if stem in term.synonyms:
        return SYNONYM
    if len(term.text) < 3 or term.text[-1].isdigit() or term.language == "vietnamese":
        return 0.0
    if term.language == ENGLISH and term.text.isascii():
        if stem_of(word, "porter") == stem_of(term.text, "porter"):
            return 0.7
    elif start := next((start for start in (term.root, *term.forms) if word.startswith(start)), ""):
        if len(start) < 4 and len(word) - len(start) > (6 if term.language == "turkish" else 3):
            return 0.2  # many words begin with the same three letters
        return 0.5 + 0.4 * max(len(start), terms.shared_start(word, term.text)) / max(len(word), len(term.text))
    shared = terms.shared_start(word, term.text)
    return 0.5 if shared >= 5 or (shared == 4 and shared in (len(word), len(term.root))) else 0.0
