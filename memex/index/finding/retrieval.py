"""The first stage of a search: how rare each term is, and the passages worth a closer look."""

import json
import math
import sqlite3
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from memex.index import tables
from memex.index.model import FILE, PAGE, Scope
from memex.index.tables import POSITION, SHIFT
from memex.search import scores
from memex.search.fts import all_of, any_of

SCORED = 800
"""About how many rows FTS5 is asked to score. Its time goes with this, not with the size of the index."""
COUNTED = 4000
"""A term in more passages than this is common: they are not listed."""
_KEPT_IDS = 400_000
_ADDRESS = f"CASE WHEN stamp != '' OR kind IN ('{FILE}', '{PAGE}') THEN origin ELSE source END"


class Row(NamedTuple):
    id: int
    number: int
    heading: str
    anchor: str
    first_line: int
    text: str
    title: str
    origin: str
    source: str
    address: str
    """The document's path or URL, or else its source."""
    passages: int
    sections: int
    """Both count the whole document."""

    @property
    def document(self) -> int:
        return self.id >> SHIFT


class Posting(NamedTuple):
    frequency: float
    """How many passages match. For a common term it is estimated from how soon `COUNTED` is reached."""
    ids: Sequence[int]
    """Those passages in order, or none for a common term."""


class Plan(NamedTuple):
    expression: str
    costly: bool


@dataclass
class Extent:
    """The stretch of the index that a scope lies in. Rarity is judged within it."""

    edition: int
    where: str
    values: tuple[str, ...]
    first: int
    last: int
    passages: int
    mean_length: float
    mean_passages: float
    mixed: bool
    """Whether documents outside the scope lie in the stretch too."""
    postings: dict[str, Posting] = field(default_factory=dict)
    kept_ids: int = 0
    """The size of `postings`, in ids."""


_extents: dict[tuple[object, ...], Extent] = {}


def extent(connection: sqlite3.Connection, scope: Scope) -> Extent:
    where, values = tables.condition(scope)
    key = (tables.edition(connection), where, values)
    if (found := _extents.get(key)) is None or found.kept_ids > _KEPT_IDS:
        first, last, inside = connection.execute(
            f"SELECT coalesce(min(id), 0), coalesce(max(id), 0), count(*) FROM documents WHERE {where}", values
        ).fetchone()
        count, passages, length = connection.execute(
            "SELECT count(*), total(passages), total(length) FROM documents WHERE id BETWEEN ? AND ?", (first, last)
        ).fetchone()
        span = tables.id_range(first)[0], tables.id_range(last)[1]
        if len(_extents) > 16:
            _extents.clear()
        found = _extents[key] = Extent(
            *key, *span, int(passages), length / (passages or 1), passages / (count or 1), count > inside
        )
    return found


def posting(connection: sqlite3.Connection, within: Extent, expression: str) -> Posting:
    if (known := within.postings.get(expression)) is None:
        (ids,) = connection.execute(
            "SELECT json_group_array(rowid) FROM "
            "(SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?)",
            (expression, within.first, within.last, COUNTED),
        ).fetchone()
        if ids.count(",") + 1 < COUNTED:
            found = array("q", json.loads(ids))
            known = Posting(len(found), found)
        else:
            reached = int(ids[ids.rindex(",") + 1 : -1])
            (passed,) = connection.execute(
                "SELECT total(passages) FROM documents WHERE id >= ? AND id < ?",
                (within.first >> SHIFT, reached >> SHIFT),
            ).fetchone()
            known = Posting(COUNTED * max(1.0, within.passages / (passed + (reached & POSITION) + 1)), ())
        within.postings[expression] = known
        within.kept_ids += len(known.ids) + 40  # an entry takes about as much memory as 40 ids
    return known


def in_headings(connection: sqlite3.Connection, within: Extent, expression: str) -> Sequence[int]:
    """The passages whose headings match, or none for a common term. FTS5 reads all the term's passages to find them."""
    is_quick = frequency(connection, within, expression) < 3 * COUNTED
    return posting(connection, within, f"heading : ({expression})").ids if is_quick else ()


def in_document(postings: Sequence[Posting], document_id: int, relative_length: float) -> list[float]:
    """For each term, BM25's factor in a whole document, where each passage with the term is one use."""
    first, last = tables.id_range(document_id)
    uses = [bisect_right(ids, last) - bisect_left(ids, first) for _, ids in postings]
    return [count and scores.saturation(count, relative_length) for count in uses]


def frequency(connection: sqlite3.Connection, within: Extent, expression: str) -> float:
    return posting(connection, within, expression).frequency


def rarest(frequencies: dict[str, float], most: float) -> list[str]:
    """The terms that occur, rarest first, as far as they have at most `most` matches in all."""
    ordered = sorted((term for term, count in frequencies.items() if count), key=lambda term: frequencies[term])
    return ordered[: bisect_right(list(accumulate(frequencies[term] for term in ordered)), most)]


def plans(frequencies: dict[str, float], total: int) -> list[Plan]:
    """What to ask FTS5 in turn, until there are enough candidates. Any term may match, but the rare ones lead."""
    ordered, rare = rarest(frequencies, math.inf), rarest(frequencies, SCORED)
    if not (common := ordered[len(rare) :]):
        return [Plan(any_of(rare), False)] if rare else []
    last_resorts = [Plan(any_of(terms), True) for terms in (ordered[: len(rare) + 1], ordered)]
    if rare:
        # Scoring a term means counting all its rows, which is not worth it for one that is everywhere.
        telling = [term for term in common if frequencies[term] < total / 4][:3]
        narrowed = [Plan(f"{any_of(rare)} AND {any_of(telling)}", False)] if telling else []
        return list(dict.fromkeys([*narrowed, Plan(any_of(rare), False), *last_resorts]))
    together = [all_of(common[:count]) for count in (4, 3, 2)]
    return list(dict.fromkeys([*(Plan(expression, True) for expression in together), *last_resorts]))


def best(connection: sqlite3.Connection, within: Extent, expression: str, count: int) -> list[int]:
    """The ids of the passages in scope that BM25 ranks highest."""
    return _matching(connection, within, expression, "ORDER BY bm25(terms, 3.0, 1.0)", count)


def shortest_titles(connection: sqlite3.Connection, within: Extent, expression: str, count: int) -> list[int]:
    """The first passages of the matching documents that have the shortest headings."""
    order = "ORDER BY (SELECT length(heading) FROM passages WHERE id = terms.rowid)"
    return _matching(connection, within, expression, f"AND rowid & {POSITION} < 2 {order}", count)


def openings(connection: sqlite3.Connection, document_ids: Iterable[int], length: int) -> dict[int, str]:
    """The first characters of each document. Its first passages may be headings alone."""
    found = dict.fromkeys(document_ids, "")
    for position in range(3):
        if short := [(document << SHIFT) + position for document, text in found.items() if len(text) < length]:
            select = "SELECT id, substr(text, 1, ?) FROM passages WHERE id IN (SELECT value FROM json_each(?))"
            for passage, text in connection.execute(select, (length, json.dumps(short))):
                found[passage >> SHIFT] += text
    return {document: text[:length] for document, text in found.items()}


def occurs(connection: sqlite3.Connection, within: Extent, expression: str) -> bool:
    """Whether anything in scope matches."""
    found = frequency(connection, within, expression)
    return bool(found and (not within.mixed or _matching(connection, within, expression, "", 1)))


def holding(connection: sqlite3.Connection, within: Extent, text: str, count: int) -> list[int]:
    """The newest passages in scope that hold `text` as it is written. This reads them all."""
    found = connection.execute(
        f"SELECT id FROM passages WHERE id BETWEEN ? AND ? AND instr(text, ?) AND id >> {SHIFT} IN "
        f"(SELECT id FROM documents WHERE {within.where}) ORDER BY id DESC LIMIT ?",
        (within.first, within.last, text, *within.values, count),
    )
    return [passage_id for (passage_id,) in found]


def table_before(connection: sqlite3.Connection, passage_id: int) -> str:
    """The nearest earlier passage of the same document in which a table begins."""
    found = connection.execute(
        "SELECT text FROM passages WHERE id >= ? AND id < ? AND text GLOB '*--*|*' ORDER BY id DESC LIMIT 1",
        (passage_id >> SHIFT << SHIFT, passage_id),
    ).fetchone()
    return str(found[0]) if found else ""


def rows(connection: sqlite3.Connection, ids: Sequence[int]) -> list[Row]:
    found = connection.execute(
        "SELECT passages.id, number, heading, anchor, first_line, text, title, origin, "
        f"source, {_ADDRESS}, documents.passages, sections FROM passages "
        f"JOIN documents ON documents.id = passages.id >> {SHIFT} "
        "WHERE passages.id IN (SELECT value FROM json_each(?))",
        (json.dumps(ids),),
    )
    return list(map(Row._make, found))


def _matching(connection: sqlite3.Connection, within: Extent, expression: str, rest: str, count: int) -> list[int]:
    in_scope = f"AND EXISTS (SELECT 1 FROM documents WHERE id = terms.rowid >> {SHIFT} AND {within.where})"
    found = connection.execute(
        f"SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? "
        f"{in_scope * within.mixed} {rest} LIMIT ?",
        (expression, within.first, within.last, *within.values * within.mixed, count),
    )
    return [passage_id for (passage_id,) in found]
