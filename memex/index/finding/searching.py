"""A search: FTS5 proposes candidates, a closer look ranks them, and each hit gets its snippet."""

import sqlite3
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import islice

from memex import config, files
from memex.extract import sections
from memex.index import database, folders, storing, tables
from memex.index.finding import by_date, query_repair, retrieval, semantic
from memex.index.finding.retrieval import Extent, Row
from memex.index.model import Document, Hit, Scope
from memex.index.reading import last_line
from memex.index.settings import SearchSettings
from memex.search import answer_kinds, dates, names, query, ranking, scores, snippets, terms
from memex.search.fts import any_of
from memex.search.matching import Matcher
from memex.search.ranking import Score
from memex.search.terms import HEADING_SEPARATOR
from memex.store.refs import section_ref

CANDIDATES = 24
SPARE, COVERED = 24, 0.7
"""So many more are looked at if the best of the candidates holds less than this share of the query."""
_ROUNDS = 6

Allow = Callable[[Document], bool]


def search(
    text: str,
    scope: Scope,
    limit: int = 5,
    *,
    allow: Allow = lambda _: True,
    settings: SearchSettings | None = None,
    note: Callable[[str], object] = lambda _: None,
) -> list[Hit]:
    """The best sections for `text`, best first, from the documents that `allow` accepts.

    `note` is told if changed files could not be indexed again. They are then left out.
    """
    chosen = settings or config.load(SearchSettings)
    with files.waiting_at_most(database.SEARCH_PATIENCE):
        with database.unless_busy(note):
            database.use(lambda connection: folders.refresh_if_cheap(connection, scope, allow))
            if chosen.semantic:
                semantic.embed(scope, chosen.model, most=semantic.AT_SEARCH)
        for _ in range(_ROUNDS):
            hits = database.use(lambda connection: _hits(connection, text, scope, limit, allow, chosen))
            if not any(folders.is_stale(hit.document) for hit in hits):
                return hits
            # Files tend to change together, as in a checkout.
            with database.unless_busy(note):
                database.use(lambda connection: folders.refresh_scope(connection, scope, allow))
                continue
            break
    # A file that is being written all the while is left out, not served stale.
    return [hit for hit in hits if not folders.is_stale(hit.document)]


class _Search:
    """One query against one state of the index."""

    def __init__(self, connection: sqlite3.Connection, text: str, scope: Scope, settings: SearchSettings) -> None:
        self._connection, self._text, self._settings = connection, text, settings
        self._within = within = retrieval.extent(connection, scope)
        self._query = query_repair.understand(connection, within, text)
        self._name = names.asked_for(text)
        self._expected = answer_kinds.expected(text[: query.MAX_CHARACTERS])
        self._period, wording = dates.asked_about(text[: query.MAX_CHARACTERS], date.today())
        found = self._query.terms
        named = {wording, *query.WORD.findall(terms.fold(wording))}
        self._of_date = {index for index, term in enumerate(found) if term.text in named}
        self._fits: dict[int, float] = {}
        self._frequencies = {
            term.expression: retrieval.frequency(connection, within, term.expression) for term in found
        }
        self._matcher = Matcher(found)
        self._weights = ranking.Weights(
            [term.weight for term in found],
            [term.weight * scores.rarity(self._frequencies[term.expression], within.passages) for term in found],
        )

    def ranked(self, wanted: int, enough: int) -> list[tuple[Score, Row]]:
        """About `wanted` passages, best first. Costlier ways to find some are tried only if there are not `enough`."""
        found: dict[int, None] = {}
        spare: list[int] = []
        for plan, costly in retrieval.plans(self._frequencies, self._within.passages):
            if len(found) >= (enough if costly else wanted):
                break
            best = list(self._best(plan, wanted + SPARE))
            found |= dict.fromkeys(best[:wanted])
            spare = spare or best[wanted:]
        # FTS5 judges rarity over the whole index, where a word that fills this page or source may be rare too.
        if self._within.partial and (telling := retrieval.rarest(self._frequencies, 2 * CANDIDATES)):
            found |= self._best(any_of(telling), CANDIDATES // 2)
        for expression, count in self._name.places() if self._name else ():
            found |= self._best(expression, count)
        found |= self._of_the_period(self._period) if self._period else {}
        cosines: dict[int, float] = {}
        if self._settings.semantic and self._query.terms:
            cosines = semantic.likeness(self._connection, self._within, self._settings.model, self._text, list(found))
            if not (self._query.required or self._query.excluded):
                found |= dict.fromkeys(cosines)
        scored = [(self._score(row), row) for row in retrieval.rows(self._connection, list(found))]
        if spare and max(scored, key=lambda item: item[0].value)[0].coverage < COVERED:
            more = retrieval.rows(self._connection, [passage for passage in spare if passage not in found])
            scored += [(self._score(row), row) for row in more]
        scored = _lifted(scored, self._fits) if self._fits else scored
        scored = _mixed(scored, cosines) if cosines else scored
        scored = _definitions_first(scored, self._name) if self._name else scored
        return sorted(scored, key=lambda item: (-item[0].value, item[1].id))

    def hit(self, score: Score, row: Row, document: Document) -> Hit:
        title = row.heading.rpartition(HEADING_SEPARATOR)[2]
        body = sections.without_heading(row.text, title)
        opened_by = title if body != row.text else ""
        shown = sections.without_links(body)
        if shown != body and not score.coverage:  # the match is in a link's address
            shown = body
        shown = sections.without_comments(shown, keep=lambda comment: self._matcher.find(terms.unaccent(comment)))
        return Hit(
            ref=section_ref(document.ref, row.number),
            document=document,
            heading=row.heading or document.title,
            anchor=row.anchor,
            snippet=self._snippet(row, shown, opened_by),
            score=score.value,
            coverage=score.coverage,
            first_line=row.first_line,
            last_line=last_line(row.first_line, row.text),
            text=row.text,
            respelt={term.typed: term.text for term in self._query.terms if term.typed},
        )

    def _best(self, plan: str, count: int, within: Extent | None = None) -> dict[int, None]:
        expression = retrieval.constrained(plan, self._query.required, self._query.excluded)
        return dict.fromkeys(retrieval.best(self._connection, within or self._within, expression, count))

    def _of_the_period(self, period: dates.Period) -> dict[int, None]:
        """Candidates that may write the date in another way than the question does, or not at all."""
        month, day = by_date.expressions(period)
        found = self._best(day or month, CANDIDATES // 4)
        if rare := retrieval.rarest(self._frequencies, retrieval.SCORED):
            # A date at a document's start is that of all its passages.
            for opening in [passage for passage in found if not passage % (1 << tables.SHIFT)]:
                first, last = tables.id_range(opening >> tables.SHIFT)
                found |= self._best(any_of(rare), 3, replace(self._within, first=first, last=last))
            found |= self._best(f"{month} AND {any_of(rare)}", CANDIDATES // 2)
        if not (self._query.required or self._query.excluded):
            found |= dict.fromkeys(by_date.notes_of(self._connection, self._within, period, CANDIDATES))
        return found

    def _snippet(self, row: Row, text: str, opened_by: str) -> str:
        name, words = self._name, self._settings.snippet_words
        if name and (start := name.line_of_definition(row.heading, text, below_heading=bool(opened_by))) is not None:
            return snippets.starting_at(text, start, words)
        best = snippets.snippet(text, self._matcher, self._weights.by_rarity, words, opened_by, self._expected)
        # The parts of a name are common words, and may outweigh the one line that has it whole.
        if name and name.name not in best and (start := name.line_of_mention(text)) is not None:
            return snippets.starting_at(text, start, words)
        return best

    def _score(self, row: Row) -> Score:
        path = terms.unaccent(tables.full_heading(row.title, row.heading))
        heading = ranking.in_heading(self._matcher.find(path), path)
        text = terms.unaccent(sections.without_links(row.text))
        body = self._matcher.find(text)
        if self._period and (dated := by_date.of_passage(self._connection, row)):
            # The date counts once, and the same however it is written.
            self._fits[row.id] = self._period.fit(dated)
            heading = [match for match in heading if match.term not in self._of_date]
            end = by_date.dateline(text)[1]
            body = [match for match in body if match.term not in self._of_date or match.start >= end]
        found = ranking.score(self._weights, heading, body, len(text), self._within.mean_length, terms.density(text))
        if not self._expected:
            return found
        answering = ranking.answering(self._weights.by_rarity, heading, body, text, self._expected)
        return found._replace(value=found.value + answering)


def _hits(
    connection: sqlite3.Connection, text: str, scope: Scope, limit: int, allow: Allow, settings: SearchSettings
) -> list[Hit]:
    connection.execute("BEGIN")
    attempt = _Search(connection, text, scope, settings)
    wanted, enough = max(CANDIDATES, limit * 3 // 2), limit
    for _ in range(_ROUNDS):
        scored = attempt.ranked(wanted, enough)
        shown = list(islice(_with_documents(connection, scored, allow), limit))
        if len(shown) == limit or len(scored) < enough:
            break
        wanted = enough = wanted * 4
    return [attempt.hit(*item) for item in shown]


def _lifted(scored: Sequence[tuple[Score, Row]], shares: Mapping[int, float]) -> list[tuple[Score, Row]]:
    """Each passage gains its share of the best score."""
    best = max((score.value for score, _ in scored), default=0.0) or 1.0
    return [(score._replace(value=score.value + best * shares.get(row.id, 0.0)), row) for score, row in scored]


def _mixed(scored: Sequence[tuple[Score, Row]], cosines: Mapping[int, float]) -> list[tuple[Score, Row]]:
    unknown = statistics.median(cosines.values())
    return _lifted(scored, {row.id: semantic.WEIGHT * cosines.get(row.id, unknown) for _, row in scored})


def _definitions_first(scored: Sequence[tuple[Score, Row]], name: names.Name) -> list[tuple[Score, Row]]:
    openings: dict[tuple[str, int], int] = {}
    for row in sorted(row for _, row in scored):
        if name.is_defined(row.origin, row.heading, row.text):
            openings.setdefault((row.origin, row.number), row.id)
    return _lifted(scored, dict.fromkeys(openings.values(), 1.0))


def _with_documents(
    connection: sqlite3.Connection, scored: Sequence[tuple[Score, Row]], allow: Allow
) -> Iterator[tuple[Score, Row, Document]]:
    """The best passage of each section that may be shown."""
    documents: dict[int, Document | None] = {}
    seen = set()
    for score, row in scored:
        if (document_id := row.id >> tables.SHIFT) not in documents:
            (found,) = storing.select(connection, "id = ?", [document_id])
            documents[document_id] = found if allow(found) else None
        if (document := documents[document_id]) and (key := (document.origin, row.number)) not in seen:
            seen.add(key)
            yield score, row, document
