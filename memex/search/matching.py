"""Where a query's terms occur in a passage, and how closely each occurrence matches."""

import re
from collections.abc import Iterator, Sequence

from memex.search import terms
from memex.search.query import WORD, Shape, Term
from memex.search.words import ENGLISH
from memex.search.words import stem as stem_of

SYNONYM = 0.5
_REST_OF_WORD = re.compile(f"(?:[^\\W_{terms.UNSPACED_LETTERS}]++|[{terms.VOWEL_SIGNS}])*+")

Match = tuple[int, int, float]
"""Its start, its term's index in the query, and its strength. A search makes thousands, so it is a plain tuple."""


class Matcher:
    def __init__(self, query_terms: Sequence[Term]) -> None:
        self._terms = query_terms
        self._patterns = {
            index: re.compile(r"[\W_]{0,3}".join(map(re.escape, WORD.findall(term.text))))
            for index, term in enumerate(query_terms)
            if term.shape is Shape.LITERAL
        }
        # Each with its term's index, whether it matches inside any word, and the strengths of the words seen so far.
        self._needles = [
            (needle, index, term.shape is Shape.GRAM, dict[str, float]())
            for index, term in enumerate(query_terms)
            if term.shape is not Shape.LITERAL
            for needle in _needles(term)
        ]

    def find(self, cased: str, most: int = 40) -> list[Match]:
        """The matches in text that has been through `terms.unaccent`, in order, up to `most` for a term."""
        lower = cased.lower().replace("ς", "σ")
        found = [match for index in self._patterns for match in self._literals(index, lower)]
        spaced = f" {cased}"
        for needle, index, is_gram, strengths in self._needles:
            start, left = lower.find(needle), most
            while start >= 0 and left:
                # Most occurrences are the same few words, so a strength is kept by the word and the letter before it.
                rest = None if is_gram else _REST_OF_WORD.match(lower, start, start + 60)
                if rest is None:
                    strength = 1.0
                elif (strength := strengths.get(written := spaced[start : rest.end() + 1], -1.0)) < 0:
                    strength = strengths[written] = _strength(self._terms[index], written[:1], written[1:], rest[0])
                if strength:
                    found.append((start, index, strength))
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
                    yield match.start(), index, 1.0 if exact and "_" not in around else 0.3 if lead else 0.6
            elif len(text) > 5:
                yield match.start(), index, 0.4


def _needles(term: Term) -> list[str]:
    if term.shape is not Shape.WORD:
        return [term.text]
    start = (term.root.rstrip("ey") if len(term.root) > 3 else term.root)[:5] or term.text
    # "copi", the stem of copy, is not how copy begins.
    others = [*term.forms, *(stem.removesuffix("i") for stem in term.synonyms)]
    needles = sorted({start, *others})
    return [needle for needle in needles if not any(needle != other and needle.startswith(other) for other in needles)]


def _strength(term: Term, before: str, written: str, word: str) -> float:
    """`written` runs from where a needle was found to the end of that word, and `word` is the same in lower case."""
    if before.isalnum() and not written[:1].isupper() and not terms.UNSPACED.match(before):
        # Inside a word: part of a compound, or after a prefix.
        inner = len(term.root) > (2 if term.language == "arabic" else 4) and word.startswith(term.root)
        return 0.0 if not inner else 0.25 if term.language == ENGLISH else 0.6
    if before.isupper() and not written[1:2].islower():
        return 0.0
    strength = _likeness(term, word)
    if strength < 0.8 and not written[1:].islower():
        return max(strength, 0.8 * _likeness(term, terms.parts(written)[0].lower()))
    return strength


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
