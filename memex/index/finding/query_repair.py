"""What a query means, as far as the index settles it: its language, flags, typos and compounds."""

import re
import sqlite3
from dataclasses import replace

from memex.index.finding import retrieval, spelling
from memex.index.finding.retrieval import Extent
from memex.search import dates, languages, query, synonyms
from memex.search.fts import any_of, quoted
from memex.search.query import Query, Shape, Term
from memex.search.words import ENGLISH
from memex.search.words import stem as stem_of

_CORRECTIONS = 3
_FOREIGN = any_of([quoted(word) for word in ("und", "que", "bir", "het", "che", "jest", "sunt")])
"""Common words of the languages that share their letters with English."""
_COMPOUNDING = ("german", "dutch")


def understand(connection: sqlite3.Connection, within: Extent, text: str) -> Query:
    parsed = query.parse(text)
    flags = frozenset(term.text for term in parsed.excluded if _is_flag(connection, within, term))
    language = parsed.language or _language_of_matches(connection, within, parsed)
    if flags or language != (parsed.language or ENGLISH):
        parsed = query.parse(text, flags, language)
    # A question may quote a title or a message from memory. A bare phrase is a test of whether it occurs.
    if parsed.required and languages.is_question(query.unquoted(text)):
        missing = [term for term in parsed.required if not retrieval.occurs(connection, within, term.expression)]
        parsed = replace(
            parsed,
            terms=tuple(replace(term, typed=term.text) if term in missing else term for term in parsed.terms),
            required=tuple(term for term in parsed.required if term not in missing),
        )
    corrected, tries = [], _CORRECTIONS
    for term in parsed.terms:
        doubtful = tries and term.shape is Shape.WORD and not parsed.required and term.text not in dates.MONTHS
        parts = _parts(connection, within, term) if term.language in _COMPOUNDING else []
        if doubtful and not parts and not retrieval.occurs(connection, within, term.expression):
            tries -= 1
            term = _stand_in(connection, within, term) or term
        corrected += [term, *parts]
    return replace(parsed, terms=tuple(corrected))


def _language_of_matches(connection: sqlite3.Connection, within: Extent, parsed: Query) -> str:
    """A few keywords do not show their language, but the passages that have the rarest of them do."""
    if retrieval.frequency(connection, within, _FOREIGN) * 100 < within.passages:
        return ENGLISH
    counts = {term.expression: retrieval.frequency(connection, within, term.expression) for term in parsed.terms}
    rarest = [*retrieval.rarest(counts, retrieval.SCORED), _FOREIGN][0]
    rows = retrieval.rows(connection, retrieval.best(connection, within, rarest, 3))
    words = [word for row in rows for word in query.WORD.findall(row.text[:600])]
    found = languages.detect(words)
    return found if found and languages.is_latin(found) else ENGLISH


def _parts(connection: sqlite3.Connection, within: Extent, term: Term) -> list[Term]:
    """The two words of a compound, which a text may use apart: Dateisuche, and "nach Dateien suchen"."""
    word = term.text
    if not 8 <= len(word) <= 30 or not word.isalpha():
        return []

    def count(*forms: str) -> float:
        return retrieval.frequency(connection, within, " OR ".join(map(quoted, dict.fromkeys(forms))))

    best, found = 0.0, list[str]()
    for cut in range(4, len(word) - 3):
        head, tail = word[:cut], word[cut:]
        if tails := count(tail, stem := stem_of(tail, term.language), f"{stem}en"):
            head = head.removesuffix("s") if cut > 4 else head
            if (both := tails * count(head, f"{head}en")) > best:
                best, found = both, [head, tail]
    filler = languages.FILLER[term.language]
    return (
        [] if filler.intersection(found) else [query.word_term(part, term.language, term.weight / 2) for part in found]
    )


def _stand_in(connection: sqlite3.Connection, within: Extent, term: Term) -> Term | None:
    """For a word that occurs nowhere: its synonyms, the word that it misspells, or the words that it begins."""
    if term.synonyms:
        return replace(term, expression=" OR ".join(map(quoted, synonyms.words(term.text))))
    if word := spelling.correct(connection, within, term):
        return replace(query.word_term(word, term.language, term.weight * 0.7), typed=term.text)
    if len(term.text) > 3 and term.text.isalpha():
        return replace(term, expression=f"{quoted(term.text)}*", root=term.text)
    return None


def _is_flag(connection: sqlite3.Connection, within: Extent, term: Term) -> bool:
    """Whether the documents themselves write `-word`, as in `find -name`."""
    written = re.compile(rf"(?<![^\s`'\"(\[*])-{re.escape(term.text)}\b", re.IGNORECASE)
    rows = retrieval.rows(connection, retrieval.best(connection, within, term.expression, 50))
    return any(written.search(row.text) for row in rows)
