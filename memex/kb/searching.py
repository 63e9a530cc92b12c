"""A search: FTS5 proposes candidates, a closer look ranks them, and each hit gets its snippet."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memex import config
from memex.kb import catalogue, database, folders, query, ranking, retrieval, sections, spelling, tables, terms
from memex.kb.matching import Matcher
from memex.kb.model import Document, Hit, Scope
from memex.kb.query import Query, Term
from memex.kb.ranking import Score
from memex.kb.reading import last_line
from memex.kb.retrieval import Extent, Row
from memex.kb.settings import SearchSettings
from memex.kb.snippets import snippet
from memex.store.refs import section_ref

CANDIDATES = 24
_CORRECTIONS = 3
_ROUNDS = 6

Allow = Callable[[Document], bool]


def search(
    text: str, scope: Scope, limit: int = 5, *, allow: Allow = lambda _: True, settings: SearchSettings | None = None
) -> list[Hit]:
    """The best sections for `text`, best first, from the documents that `allow` accepts."""
    chosen = settings or config.load(SearchSettings)
    return database.use(lambda connection: _fresh_hits(connection, text, scope, limit, allow, chosen))


def _fresh_hits(
    connection: sqlite3.Connection, text: str, scope: Scope, limit: int, allow: Allow, settings: SearchSettings
) -> list[Hit]:
    wanted = max(CANDIDATES, limit * 3 // 2)
    for _ in range(_ROUNDS):
        connection.execute("BEGIN")
        within = retrieval.extent(connection, scope)
        parsed = _understood(connection, within, text)
        frequencies = {
            term.expression: retrieval.frequency(connection, within, term.expression) for term in parsed.terms
        }
        weights = [term.weight * ranking.rarity(frequencies[term.expression], within.passages) for term in parsed.terms]
        found = _candidates(connection, within, parsed, frequencies, wanted, limit)
        matcher = Matcher(parsed.terms)
        scored = [(_score(row, matcher, weights, within), row) for row in retrieval.rows(connection, found)]
        scored.sort(key=lambda item: (-item[0].value, item[1].id))
        ranked = list(_with_documents(connection, scored, allow))
        connection.execute("COMMIT")
        if folders.refresh(connection, {document.ref: document for *_, document in ranked}.values()):
            continue
        if len(ranked) >= limit or len(found) < wanted:
            break
        wanted *= 3
    # A file that is being written all the while is left out, not served stale.
    fresh = [item for item in ranked[:limit] if not folders.is_stale(item[2])]
    return [_hit(*item, matcher, weights, settings.snippet_words) for item in fresh]


def _understood(connection: sqlite3.Connection, within: Extent, text: str) -> Query:
    """The query, as far as the index settles what was meant: flags, typos and phrases that occur nowhere."""
    parsed = query.parse(text)
    if flags := frozenset(term.text for term in parsed.excluded if _is_flag(connection, within, term)):
        parsed = query.parse(text, flags)
    corrected, tries = [], _CORRECTIONS
    for term in parsed.terms:
        if tries and term.shape is query.Shape.WORD and not retrieval.occurs(connection, within, term.expression):
            tries -= 1
            if not parsed.required and (word := spelling.correct(connection, within, term)):
                term = query.word_term(word, term.language, term.weight * 0.7)
        corrected.append(term)
    return replace(parsed, terms=tuple(corrected))


def _is_flag(connection: sqlite3.Connection, within: Extent, term: Term) -> bool:
    """Whether the documents themselves write `-word`, as in `find -name`."""
    written = re.compile(rf"(?<![^\s`'\"(\[*])-{re.escape(term.text)}\b", re.IGNORECASE)
    rows = retrieval.rows(connection, retrieval.best(connection, within, term.expression, 50))
    return any(written.search(row.text) for row in rows)


def _candidates(
    connection: sqlite3.Connection,
    within: Extent,
    parsed: Query,
    frequencies: dict[str, float],
    wanted: int,
    limit: int,
) -> list[int]:
    found: dict[int, None] = {}
    for tried, plan in enumerate(dict.fromkeys(retrieval.plans(frequencies, within.passages)), 1):
        expression = retrieval.constrained(plan, parsed.required, parsed.excluded)
        found |= dict.fromkeys(retrieval.best(connection, within, expression, wanted))
        if len(found) >= (wanted if tried < 2 or wanted > 2 * max(limit, CANDIDATES) else limit):
            break
    return list(found)


def _score(row: Row, matcher: Matcher, weights: Sequence[float], within: Extent) -> Score:
    heading = matcher.find(terms.unaccent(tables.full_heading(row.title, row.heading)))
    text = terms.unaccent(sections.without_links(row.text))
    density = 3.0 if not text.isascii() and len(text.encode()) > 2 * len(text) and terms.has_ideographs(text) else 1.0
    return ranking.score(weights, heading, matcher.find(text), len(text) / (within.mean_length or 1), density)


def _with_documents(
    connection: sqlite3.Connection, scored: Sequence[tuple[Score, Row]], allow: Allow
) -> Iterator[tuple[Score, Row, Document]]:
    """The best passage of each section that may be shown."""
    documents: dict[int, Document | None] = {}
    seen = set()
    for score, row in scored:
        if (document_id := row.id >> tables.SHIFT) not in documents:
            (found,) = catalogue.select(connection, "id = ?", [document_id])
            documents[document_id] = found if allow(found) else None
        if (document := documents[document_id]) and (key := (document.origin, row.number)) not in seen:
            seen.add(key)
            yield score, row, document


def _hit(score: Score, row: Row, document: Document, matcher: Matcher, weights: Sequence[float], words: int) -> Hit:
    body = (
        sections.without_heading(row.text)
        if row.heading and row.heading.rpartition(" > ")[2][:8] in row.text[:200]
        else row.text
    )
    plain = sections.without_links(body)
    shown = plain if plain == body or matcher.find(terms.unaccent(f"{row.heading} {plain}")) else body
    return Hit(
        ref=section_ref(document.ref, row.number),
        document=document,
        heading=row.heading or document.title,
        anchor=row.anchor,
        snippet=snippet(shown, matcher, weights, words),
        score=score.value,
        coverage=score.coverage,
        first_line=row.first_line,
        last_line=last_line(row.first_line, row.text),
        text=row.text,
    )
