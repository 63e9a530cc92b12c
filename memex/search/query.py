"""From what a person typed to terms. Every term reaches FTS5 inside quotes, so no query is a syntax error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from memex.search import inflection, languages, synonyms, terms
from memex.search.fts import any_of, quoted
from memex.search.words import ENGLISH, LIGHT, VIETNAMESE, of_letters, stem
from memex.text.budget import utf8

MAX_CHARACTERS = 2000
MAX_TERMS = 96

_PIECE = re.compile(r'(?<![^\s(])(-?)["“„«]([^"“”»]+)["”“»]|([^\s"“”]+)')
WORD = re.compile(terms.WORD)
_COMPOUND = re.compile(r"-{0,2}[^\W_]+(?:(?:[-_./]|::|__|->)[^\W_]+)+|--?[^\W_]+|_+[^\W_]+_*")
_CODE = re.compile(r"\b(?:[A-Z][A-Z\d_-]{2,}[A-Z\d]|[A-Za-z]{1,8}\d{3,}|0x[\dA-Fa-f]+)\b")
_IDIOM = re.compile(r"(?i)\b(?:one|many) to (?:one|many)\b")


class Shape(Enum):
    WORD = auto()
    """Matches the word's other forms too."""
    LITERAL = auto()
    """An identifier, flag or phrase: its words in order."""
    GRAM = auto()
    """A character or two of a script that is written without spaces."""


@dataclass(frozen=True)
class Term:
    text: str
    """Folded."""
    shape: Shape
    expression: str
    """For FTS5."""
    weight: float = 1.0
    language: str = ENGLISH
    root: str = ""
    """What a word's other forms begin with."""
    forms: tuple[str, ...] = ()
    """Other words that count as this one."""
    synonyms: tuple[str, ...] = ()
    """The stems of words that count for less."""
    typed: str = ""
    """The word that this one stands in for, if it is a correction."""


@dataclass(frozen=True)
class Query:
    terms: tuple[Term, ...]
    required: tuple[Term, ...] = ()
    excluded: tuple[Term, ...] = ()
    language: str | None = None
    """The one that its words show, if they do."""

    @property
    def is_constrained(self) -> bool:
        """If so, only FTS5 can tell whether a passage may be a hit."""
        return bool(self.required or self.excluded)

    def constrained(self, expression: str) -> str:
        """An expression for FTS5 that also requires and excludes what the query does."""
        expression = " AND ".join([f"({expression})", *(f"({term.expression})" for term in self.required)])
        return (
            f"({expression}) NOT {any_of(term.expression for term in self.excluded)}" if self.excluded else expression
        )


def parse(text: str, flags: frozenset[str] = frozenset(), usual: str = ENGLISH) -> Query:
    """`"a phrase"` must occur, and `-word` must not, unless it is one of `flags` or too short to be a word.

    `usual` is the language to assume if the words show none.
    """
    text = re.sub(r"[\x00-\x1f]", " ", utf8(text[:MAX_CHARACTERS]).decode())
    wanted: list[str] = []
    required: list[Term] = []
    excluded: list[Term] = []
    for minus, phrase, piece in _PIECE.findall(text):
        if phrase and WORD.search(terms.fold(phrase)):
            (excluded if minus else required).append(_literal(phrase))
            wanted += [] if minus else [phrase]
        elif _is_exclusion(piece) and terms.fold(piece[1:]) not in flags:
            excluded.append(_literal(piece[1:]))
        else:
            wanted.append(piece)
    if not WORD.search(" ".join(wanted)):
        wanted, excluded = [f"-{term.text}" for term in excluded], []
    wanted = [piece for piece in wanted if not languages.KOREAN_FILLER.fullmatch(piece.rstrip("?.,"))] or wanted
    words = WORD.findall(terms.compose(" ".join(wanted)))
    language = (shown := languages.detect(words)) or usual
    found = [term for piece in wanted for term in _terms(piece, language)]
    # IT, US and WHO are not the words that they spell.
    acronyms = () if text.isupper() else re.findall("(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])", text)
    # Nor is "many to many" filler, though each of its words is.
    found += [_literal(idiom) for idiom in _IDIOM.findall(" ".join(wanted))]
    empty = {word for word in words if languages.is_filler(word, language)}.difference(acronyms)
    filler = set(map(terms.fold, empty)).difference(map(terms.fold, set(words) - empty))
    if language == VIETNAMESE:
        # Most of its words are two syllables, written apart.
        found += [_literal(" ".join(pair), 0.5) for pair in pairwise(words) if not empty.issuperset(pair)]
    telling = [term for term in found if term.shape is not Shape.WORD or term.text not in filler]
    if not any(term.shape is not Shape.LITERAL for term in telling):
        telling = found
    unique = {term.expression: term for term in [*telling, *required]}
    return Query(tuple(unique.values())[:MAX_TERMS], tuple(required[:8]), tuple(excluded[:8]), shown)


def word_term(word: str, language: str = ENGLISH, weight: float = 1.0) -> Term:
    text = terms.fold(word)
    if language == ENGLISH and word.isascii():
        weight *= 0.5 if text in LIGHT or (len(text) == 1 and text.isalpha()) else 1.0
        forms = languages.irregular_forms(text)
        root = text[: terms.shared_start(text, stem(text, language))]
        expression = " OR ".join(map(quoted, dict.fromkeys([text, *forms])))
        return Term(text, Shape.WORD, expression, weight, language, root, forms, synonyms.stems(text))
    # The index stems English only. In other languages, a word's forms are found by how they begin.
    if (own := of_letters(text)) and not languages.is_latin(own):
        language = own
    elif not languages.is_latin(language):
        return word_term(word, ENGLISH, weight)
    if not (starts := inflection.beginnings(word, language)):
        return Term(text, Shape.WORD, quoted(text), weight, language, text)
    expression = " OR ".join([quoted(text), *(f"{quoted(start)}*" for start in starts)])
    return Term(text, Shape.WORD, expression, weight, language, starts[0], starts[1:])


def signs(text: str) -> str:
    """What a query with no word in it looks for as it is written: `//` for `"//"`."""
    text = utf8(text[:MAX_CHARACTERS]).decode().replace("\0", " ").strip()
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def codes(text: str) -> set[str]:
    """The words of a query that are written like an error code, folded: E4417, ECONNRESET, ORA-00942, 0x80070005."""
    return set(map(terms.fold, _CODE.findall(text[:MAX_CHARACTERS])))


def unquoted(text: str) -> str:
    """What `text` says outside its phrases."""
    return " ".join(piece for _, _, piece in _PIECE.findall(text[:MAX_CHARACTERS]))


def _is_exclusion(piece: str) -> bool:
    shortest = 2 if terms.UNSPACED.match(piece[1:]) else 4
    return len(piece) >= shortest and piece[0] == "-" and piece[1].isalpha() and bool(terms.fold(piece[1]).strip())


def _literal(text: str, weight: float = 1.0) -> Term:
    folded = " ".join(terms.fold(text).split())
    star = (
        "*"
        if terms.UNSPACED.match(folded[-1:]) and len(terms.characters(terms.UNSPACED.findall(folded)[-1])) == 1
        else ""
    )
    expression = quoted(terms.signed_names(text).get(text) or terms.phrase_text(text)) + star
    return Term(folded, Shape.LITERAL, expression, weight)


def _terms(piece: str, language: str) -> Iterator[Term]:
    for name in terms.signed_names(piece):
        yield _literal(name)
        piece = piece.replace(name, " ")
    if not piece.isascii():
        for run in terms.UNSPACED.findall(folded := terms.fold(piece)):
            yield from _grams(run)
        piece = terms.UNSPACED.sub(" ", folded) if terms.UNSPACED.search(folded) else terms.compose(piece)
    if language == "turkish":  # a name's endings follow an apostrophe
        piece = re.sub(r"(?<=\w)['’]\w+", "", piece)
    compounds = _COMPOUND.findall(piece)
    for compound in compounds:
        term = _literal(compound)
        joined = "".join(WORD.findall(term.text))
        # `max_retries` is also maxRetries, and "re-run" is also "rerun".
        yield replace(term, expression=f"{term.expression} OR {quoted(joined)}")
    for word in WORD.findall(piece):
        if WORD.search(terms.fold(word)):
            yield word_term(word, language, 0.6 if compounds else 1.0)
        if len(parts := terms.parts(word)) > 1:
            yield from (word_term(part, weight=0.8 / len(parts)) for part in parts if len(part) > 1)


def _grams(run: str) -> Iterator[Term]:
    bare = languages.KOREAN_ENDING.sub("", run)
    # 경로, "path", only looks like a word and a particle.
    bare = languages.UNSPACED_FILLER.sub(" ", f"{bare} {run}" if len(bare) == 1 and len(run) == 2 else bare)
    bare = languages.JAPANESE_PARTICLES.sub(" ", bare)
    for stretch in bare.split() or [run]:
        units = terms.characters(stretch)
        for pair in terms.pairs(stretch):
            yield Term(pair, Shape.GRAM, quoted(pair), 0.3 if languages.PARTICLES.search(pair) else 0.6)
        # An ideograph means something by itself; a letter of kana or Thai does not.
        for unit in units:
            if len(units) == 1 or "\u3400" <= unit < "\uac00":
                yield Term(unit, Shape.GRAM, f"{quoted(unit)}*", 0.45)
