"""The first stage of a search: how rare each term is, and the passages worth a closer look."""

import math
import sqlite3
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from memex.index import tables
from memex.index.model import Scope
from memex.index.tables import SHIFT
from memex.search.fts import any_of
from memex.search.query import Term

SCORED = 2500
"""About how many rows FTS5 is asked to score. Its time goes with this, not with the size of the index."""
COUNTED = 4000


class Row(NamedTuple):
    id: int
    number: int
    heading: str
    anchor: str
    first_line: int
    text: str
    title: str
    origin: str


class Plan(NamedTuple):
    expression: str
    costly: bool


@dataclass(frozen=True)
class Extent:
    """The stretch of the index that a scope lies in. Rarity is judged within it."""

    edition: int
    where: str
    values: tuple[str, ...]
    first: int
    last: int
    passages: int
    mean_length: float
    mixed: bool
    """Whether documents outside the scope lie in the stretch too."""
    partial: bool
    """Whether the index has documents outside the stretch."""
    frequencies: dict[str, float] = field(default_factory=dict)


_extents: dict[tuple[object, ...], Extent] = {}


def extent(connection: sqlite3.Connection, scope: Scope) -> Extent:
    where, values = tables.condition(scope)
    key = (connection.execute("SELECT edition FROM state").fetchone()[0], where, values)
    if (found := _extents.get(key)) is None or len(found.frequencies) > 20_000:
        first, last, inside = connection.execute(
            f"SELECT coalesce(min(id), 0), coalesce(max(id), 0), count(*) FROM documents WHERE {where}", values
        ).fetchone()
        count, passages, length = connection.execute(
            "SELECT count(*), total(passages), total(length) FROM documents WHERE id BETWEEN ? AND ?", (first, last)
        ).fetchone()
        outside = connection.execute("SELECT 1 FROM documents WHERE id < ? OR id > ? LIMIT 1", (first, last)).fetchone()
        span = tables.id_range(first)[0], tables.id_range(last)[1]
        if len(_extents) > 16:
            _extents.clear()
        found = _extents[key] = Extent(
            *key, *span, int(passages), length / (passages or 1), count > inside, bool(outside)
        )
    return found


def frequency(connection: sqlite3.Connection, within: Extent, expression: str) -> float:
    """How many passages match. For a common term it is estimated from how soon the count is reached."""
    if (known := within.frequencies.get(expression)) is None:
        known, reached = connection.execute(
            "SELECT count(*), max(rowid) FROM "
            "(SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? LIMIT ?)",
            (expression, within.first, within.last, COUNTED),
        ).fetchone()
        if known == COUNTED:
            (passed,) = connection.execute(
                "SELECT total(passages) FROM documents WHERE id >= ? AND id < ?",
                (within.first >> SHIFT, reached >> SHIFT),
            ).fetchone()
            known *= max(1.0, within.passages / (passed + reached % (1 << SHIFT) + 1))
        within.frequencies[expression] = known
    return known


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
    together = [" AND ".join(f"({term})" for term in common[:count]) for count in (4, 3, 2)]
    return list(dict.fromkeys([*(Plan(expression, True) for expression in together), *last_resorts]))


def constrained(expression: str, required: Sequence[Term], excluded: Sequence[Term]) -> str:
    expression = " AND ".join([f"({expression})", *(f"({term.expression})" for term in required)])
    return f"({expression}) NOT {any_of([term.expression for term in excluded])}" if excluded else expression


def best(connection: sqlite3.Connection, within: Extent, expression: str, count: int) -> list[int]:
    """The ids of the passages in scope that BM25 ranks highest."""
    in_scope = f"AND EXISTS (SELECT 1 FROM documents WHERE id = terms.rowid >> {SHIFT} AND {within.where})"
    found = connection.execute(
        f"SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? {in_scope * within.mixed} "
        "ORDER BY bm25(terms, 3.0, 1.0) LIMIT ?",
        (expression, within.first, within.last, *within.values * within.mixed, count),
    )
    return [passage_id for (passage_id,) in found]


def rows(connection: sqlite3.Connection, ids: Sequence[int]) -> list[Row]:
    found = connection.execute(
        "SELECT passages.id, number, heading, anchor, first_line, text, title, origin FROM passages "
        f"JOIN documents ON documents.id = passages.id >> {SHIFT} WHERE passages.id IN ({', '.join('?' * len(ids))})",
        ids,
    )
    return list(map(Row._make, found))


def occurs(connection: sqlite3.Connection, within: Extent, expression: str) -> bool:
    """Whether anything in scope matches."""
    if not frequency(connection, within, expression) or not within.mixed:
        return bool(frequency(connection, within, expression))
    found = connection.execute(
        "SELECT 1 FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? "
        f"AND EXISTS (SELECT 1 FROM documents WHERE id = terms.rowid >> {SHIFT} AND {within.where}) LIMIT 1",
        (expression, within.first, within.last, *within.values),
    )
    return found.fetchone() is not None
