"""Candidates chosen from the terms' lists of passages alone, by the passage, its headings and its document.

FTS5 can rank only a few thousand rows in time, so it is asked for passages that have the rarest terms. This also finds
the page that has all the other terms, and the long opening that FTS5 marks down for its length.
"""

import json
import math
import sqlite3
from collections.abc import Iterable, Sequence
from operator import mul

from memex.index.finding import retrieval
from memex.index.finding.retrieval import Extent
from memex.index.tables import POSITION, SHIFT
from memex.search.query import Term

# A passage that holds the whole query scores 1. These add to that, and were fitted to predict the ranker's first hit.
HEADING, DOCUMENT, FIRST = 0.75, 0.3, 0.15
"""For the query's words in its headings, for those in its document, and for being the document's first passage."""
DEPTH, DEEPEST = -0.09, 8
"""Times the logarithm of a passage's position in its document, up to this position."""
CLOSE, _ALWAYS_KEPT = 0.75, 3
"""After the first third, a passage is worth a closer look only with this share of the best score."""
PLENTY = 400
"""Once the weightier terms have given so many passages, a lighter one in the text alone brings in no more."""
_CONSIDERED = 2
"""For each passage that is wanted, this many are scored by their document too."""


def best(
    connection: sqlite3.Connection, within: Extent, terms: Sequence[Term], weights: Sequence[float], count: int
) -> list[int]:
    """The ids of the likeliest passages in scope. A term that is too common to list counts only in headings."""
    postings = [retrieval.posting(connection, within, term.expression) for term in terms]
    scores: dict[int, float] = {}
    for weight, posting, term in sorted(zip(weights, postings, terms, strict=True), key=lambda each: -each[0]):
        for passage in retrieval.in_headings(connection, within, term.expression):
            scores[passage] = scores.get(passage, 0.0) + HEADING * weight
        is_full = len(scores) > PLENTY and not within.mixed
        for passage in filter(scores.__contains__, posting.ids) if is_full else posting.ids:
            scores[passage] = scores.get(passage, 0.0) + weight
    for passage in [passage for passage in scores if not passage & POSITION]:
        scores[passage] += FIRST
    considered = sorted(scores, key=scores.__getitem__, reverse=True)
    # Passages outside the scope must go before the list is cut, or they would take all its places.
    most = _CONSIDERED * count
    considered = considered if within.mixed else considered[:most]
    sizes = _sizes(connection, within, considered)
    in_scope = [passage for passage in considered if passage >> SHIFT in sizes][:most]
    documents = {
        document: sum(map(mul, weights, retrieval.in_document(postings, document, sizes[document])))
        for document in {passage >> SHIFT for passage in in_scope}
    }
    for passage in in_scope:
        scores[passage] += DOCUMENT * documents[passage >> SHIFT] + DEPTH * math.log1p(min(passage & POSITION, DEEPEST))
    ranked = sorted(in_scope, key=scores.__getitem__, reverse=True)[:count]
    kept = count // _ALWAYS_KEPT
    return ranked[:kept] + [passage for passage in ranked[kept:] if scores[passage] > CLOSE * scores[ranked[0]]]


def _sizes(connection: sqlite3.Connection, within: Extent, passages: Iterable[int]) -> dict[int, float]:
    """For each of the passages' documents that is in scope, its length as a multiple of the mean."""
    found = connection.execute(
        # SQLite would go through all the project's documents by an index, in place of looking up these.
        "SELECT id, passages / ? FROM documents NOT INDEXED "
        f"WHERE id IN (SELECT value FROM json_each(?)) AND {within.where}",
        (within.mean_passages, json.dumps(list({passage >> SHIFT for passage in passages})), *within.values),
    )
    return dict(found.fetchall())
