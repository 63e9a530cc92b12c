"""A search: FTS5 proposes candidates, a closer look ranks them, and each hit gets its snippet."""

import sqlite3
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from memex import config, files
from memex.extract import sections
from memex.index import database, folders, storing, tables
from memex.index.finding import by_date, candidates, mentions, query_repair, retrieval, semantic
from memex.index.finding.retrieval import Row
from memex.index.model import Document, Hit, Scope
from memex.index.reading import last_line
from memex.index.settings import SearchSettings
from memex.search import names, query, ranking, sentences, snippets, terms
from memex.search.ranking import Score
from memex.search.terms import HEADING_SEPARATOR
from memex.store.refs import section_ref

_LONGER, _SHARE_OF_ROOM = 2, 1 / 3
"""The best hit usually holds the answer, so its snippet may be so many times as long, within this share of a reply."""
_FINALISTS = 10
"""At least so many of the likeliest candidates are measured for nearness."""
_ROUNDS = 6

Allow = Callable[[Document], bool]
Shown = tuple[Score, Row, Document]


def search(
    text: str,
    scope: Scope,
    limit: int = 5,
    *,
    allow: Allow = lambda _: True,
    settings: SearchSettings | None = None,
    note: Callable[[str], object] = lambda _: None,
    room: int = 0,
    allows_few: bool = False,
) -> list[Hit]:
    """The best sections for `text`, best first, from the documents that `allow` accepts.

    `note` is told if changed files could not be indexed again. They are then left out.
    `room` is the bytes that a reply has for these hits. With enough of it, the best hit gets a longer snippet.
    `allows_few` says that `allow` may well turn the likeliest passages away, so all get the closest look.
    """
    chosen = settings or config.load(SearchSettings)
    with files.waiting_at_most(database.SEARCH_PATIENCE):
        with database.unless_busy(note):
            database.use(lambda connection: folders.refresh_if_cheap(connection, scope, allow))
            if chosen.semantic:
                semantic.embed(scope, chosen.model, most=semantic.AT_SEARCH)
        for _ in range(_ROUNDS):
            hits = database.use(
                lambda connection: _hits(connection, text, scope, limit, allow, chosen, room, allows_few)
            )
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
        self._signs = "" if self._query.terms else query.signs(text)
        self._name = names.asked_for(text)
        found = self._query.terms
        self._postings = [retrieval.posting(connection, within, term.expression) for term in found]
        counts = [each.frequency for each in self._postings]
        collection = ranking.Collection(within.passages, within.mean_length)
        self._ranker = ranking.Ranker(text[: query.MAX_CHARACTERS], found, counts, collection)
        self._matcher, self._period = self._ranker.matcher, self._ranker.period
        self._fits: dict[int, float] = {}
        self._code = self._rarest_if_code()

    def ranked(self, wanted: int, enough: int, *, allows_few: bool) -> list[tuple[Score, Row]]:
        """About `wanted` passages, best first, and at least `enough` if so many match."""
        if self._signs:
            ids = retrieval.holding(self._connection, self._within, self._signs, wanted)
            return [(Score(1.0, 1.0), row) for row in sorted(retrieval.rows(self._connection, ids), reverse=True)]
        finder = candidates.Finder(self._connection, self._within, self._query)
        found = finder.by_words(self._ranker.weights, wanted, enough)
        found += finder.introducing() if self._ranker.asks_what else ()
        found += finder.listing_limits() if self._ranker.asks_number else ()
        found += finder.by_name(self._name) if self._name else ()
        found += finder.by_period(self._period) if self._period else ()
        if self._code is not None and not any(map(self._has_code, found)):
            found += finder.by_term(self._query.terms[self._code])
        cosines: dict[int, float] = {}
        if self._settings.semantic and self._query.terms:
            cosines = semantic.likeness(self._connection, self._within, self._settings.model, self._text, found)
            found += () if self._query.is_constrained else cosines
        rows = retrieval.rows(self._connection, found)
        for row in rows:
            if self._period and (dated := by_date.of_passage(self._connection, row)):
                self._fits[row.id] = self._period.fit(dated)
        # A date, a meaning or a definition may yet lift any passage to the top.
        finalists = len(rows) if allows_few or self._fits or cosines or self._name else max(_FINALISTS, 2 * enough)
        scored = list(zip(self._ranker.scores(self._candidates(rows), finalists), rows, strict=True))
        scored = _lifted(scored, self._fits) if self._fits else scored
        scored = _mixed(scored, cosines) if cosines else scored
        scored = _definitions_first(scored, self._name) if self._name else scored
        return _best_first(_varied(_best_first(scored)))

    def with_code(self, shown: list[Shown], scored: Sequence[tuple[Score, Row]], allow: Allow) -> list[Shown]:
        """`shown`, with the best passage that has the query's error code in second place at worst.

        Pages titled by the query's other words outscore the one line of a log that has the code.
        """
        if len(shown) < 2 or any(self._has_code(row.id) for _, row, _ in shown[:2]):
            return shown
        holding = [(score, row) for score, row in scored if self._has_code(row.id)]
        for score, row, document in _with_documents(self._connection, holding, allow):
            first, *rest = shown
            if _section(row) != _section(first[1]):
                # Merging chooses hits by coverage, so it also takes the coverage of those that it passes.
                coverage = max(score.coverage, *(passed.coverage for passed, _, _ in rest))
                raised = Score(rest[0][0].value, coverage), row, document
                return [first, raised, *(each for each in rest if _section(each[1]) != _section(row))][: len(shown)]
        return shown

    def hit(self, score: Score, row: Row, document: Document, words: int) -> Hit:
        return Hit(
            ref=section_ref(document.ref, row.number),
            document=document,
            heading=row.heading or document.title,
            anchor=row.anchor,
            snippet=self._snippet(row, words),
            score=score.value,
            coverage=score.coverage,
            first_line=row.first_line,
            last_line=last_line(row.first_line, row.text),
            text=row.text,
            respelt={term.typed: term.text for term in self._query.terms if term.typed},
        )

    def _rarest_if_code(self) -> int | None:
        """The index of the weightiest term that occurs, if it is written like an error code."""
        occurring = [at for at, posting in enumerate(self._postings) if posting.frequency]
        rarest = max(occurring, key=self._ranker.weights.__getitem__, default=None)
        return rarest if rarest is not None and self._query.terms[rarest].text in query.codes(self._text) else None

    def _has_code(self, passage_id: int) -> bool:
        return self._code is not None and passage_id in self._postings[self._code].ids

    def _snippet(self, row: Row, words: int) -> str:
        name, title = self._name, row.heading.rpartition(HEADING_SEPARATOR)[2]
        text = sections.without_heading(row.text, title)
        opened_by = title if text != row.text else ""
        if text.startswith("|") and not sentences.TABLE_HEAD.match(text):
            earlier = retrieval.table_before(self._connection, row.id)
            text = f"{head[0]}{terms.CUT}\n{text}" if (head := sentences.table_head(earlier, len(earlier))) else text
        if self._signs:
            return snippets.starting_at(row.text, _line_start(row.text, row.text.index(self._signs)), words)
        if not snippets.fits(text, words):
            shorter = sections.abridged(text)
            # The match may be in an address or a comment alone.
            text = shorter if self._matcher.find(terms.unaccent(f"{title} {shorter}"), most=1) else text
        if name and (start := name.line_of_definition(row.heading, text, below_heading=bool(opened_by))) is not None:
            return snippets.starting_at(text, start, words)
        best = snippets.snippet(text, self._matcher, self._ranker.weights, words, opened_by, self._ranker.expected)
        # The parts of a name are common words, and may outweigh the one line that has it whole.
        if name and name.name not in best and (mention := name.mention(text)):
            return snippets.starting_at(text, _line_start(text, mention.start()), words)
        return best

    def _candidates(self, rows: Sequence[Row]) -> list[ranking.Candidate]:
        mentioned, documents = mentions.by_document(rows), {}
        openings = retrieval.openings(self._connection, {row.document for row in rows}, 2 * ranking.OPENING)
        for row in {row.document: row for row in rows}.values():
            size = row.passages / self._within.mean_passages
            documents[row.document] = ranking.Document(
                title=row.title,
                place=row.source if row.address == row.source else f"{row.source} {row.address}",
                opening=sections.without_links(openings[row.document])[: ranking.OPENING],
                sections=row.sections,
                terms=retrieval.in_document(self._postings, row.document, size),
                mentions=mentioned.get(row.document, ()),
            )
        return [
            ranking.Candidate(
                text=(text := sections.without_links(row.text)),
                links=1 - len(text) / len(row.text),
                heading=row.heading,
                is_first=not row.id & tables.POSITION,
                is_dated=row.id in self._fits,
                document=documents[row.document],
            )
            for row in rows
        ]


def _hits(
    connection: sqlite3.Connection,
    text: str,
    scope: Scope,
    limit: int,
    allow: Allow,
    settings: SearchSettings,
    room: int,
    allows_few: bool,
) -> list[Hit]:
    connection.execute("BEGIN")
    attempt = _Search(connection, text, scope, settings)
    wanted, enough = max(candidates.COUNT, limit * 3 // 2), limit
    for _ in range(_ROUNDS):
        scored = attempt.ranked(wanted, enough, allows_few=allows_few)
        shown = list(islice(_with_documents(connection, scored, allow), limit))
        if len(shown) == limit or len(scored) < enough:
            break
        wanted = enough = wanted * 4
    shown = attempt.with_code(shown, scored, allow)
    words = settings.snippet_words
    longer = min(_LONGER * words, max(words, int(room * _SHARE_OF_ROOM) // snippets.CHARACTERS_PER_WORD))
    return [attempt.hit(*item, words if rank else longer) for rank, item in enumerate(shown)]


def _section(row: Row) -> tuple[str, int]:
    return row.origin, row.number


def _line_start(text: str, place: int) -> int:
    """Or a little before `place`, in a long line."""
    return max(text.rfind("\n", 0, place) + 1, place - 80)


def _best_first(scored: Sequence[tuple[Score, Row]]) -> list[tuple[Score, Row]]:
    return sorted(scored, key=lambda item: (-item[0].value, item[1].id))


def _varied(scored: Sequence[tuple[Score, Row]]) -> list[tuple[Score, Row]]:
    """Lower all but the best passage of each document. They share its signals, and would otherwise fill the reply."""
    leaders = {row.document: row.id for _, row in reversed(scored)}.values()
    further = ranking.FURTHER if len(leaders) > 1 else 1.0
    return [(score._replace(value=score.value * (1 if row.id in leaders else further)), row) for score, row in scored]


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
            openings.setdefault(_section(row), row.id)
    return _lifted(scored, dict.fromkeys(openings.values(), 1.0))


def _with_documents(
    connection: sqlite3.Connection, scored: Sequence[tuple[Score, Row]], allow: Allow
) -> Iterator[Shown]:
    """The best passage of each section that may be shown."""
    documents: dict[int, Document | None] = {}
    seen = set()
    for score, row in scored:
        if (document_id := row.document) not in documents:
            (found,) = storing.select(connection, "id = ?", [document_id])
            documents[document_id] = found if allow(found) else None
        if (document := documents[document_id]) and (key := _section(row)) not in seen:
            seen.add(key)
            yield score, row, document
