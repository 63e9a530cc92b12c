"""Finding the passages that are worth a closer look, by a query's words, the name that it is or the date in it."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memex.index import tables
from memex.index.finding import by_date, retrieval, shortlist
from memex.index.finding.retrieval import Extent
from memex.search.dates import Period
from memex.search.fts import all_of, any_of
from memex.search.names import Name
from memex.search.query import Query, Term

COUNT = 20
TITLED, TITLE_TERMS = 6, 3
"""Up to `TITLED` documents become candidates because their title has the query's `TITLE_TERMS` rarest terms."""
INTRODUCTIONS = 4
"""So many pages titled "What is …" become candidates for a definition."""
LIMITS, LIMIT_TERMS = 6, 8
"""For a number, so do `LIMITS` passages on limits that have any of the query's `LIMIT_TERMS` rarest terms."""


@dataclass(frozen=True)
class Finder:
    """Each method gives passages' ids, and may give one twice."""

    connection: sqlite3.Connection
    within: Extent
    query: Query

    def by_words(self, weights: Sequence[float], wanted: int, enough: int) -> list[int]:
        """About `wanted`. Costlier ways to find some are tried only if there are not `enough`."""
        listed = []
        if not self.query.is_constrained:
            listed = shortlist.best(self.connection, self.within, self.query.terms, weights, wanted)
        more = wanted // 2 if len(listed) >= enough else wanted
        found: set[int] = set()
        for plan, costly in retrieval.plans(self._frequencies, self.within.passages):
            if len(found) >= (enough if costly else more):
                break
            found.update(self._best(plan, more))
        return [*found, *listed, *self._by_title()]

    def introducing(self) -> list[int]:
        """Pages titled "What is …". A product's name is all over its guide, so the name alone misses that one."""
        rarest = self._rarest[:TITLE_TERMS]
        return self._titled(f'heading : "what is" AND {all_of(rarest)}', INTRODUCTIONS) if rarest else []

    def listing_limits(self) -> list[int]:
        """A table of limits has a question's words in one row of many, so little else speaks for it."""
        rarest = self._rarest[:LIMIT_TERMS]
        return self._best(f"heading : (limit OR quota) AND {any_of(rarest)}", LIMITS) if rarest else []

    def by_name(self, name: Name) -> list[int]:
        return [passage for expression, count in name.places() for passage in self._best(expression, count)]

    def by_term(self, term: Term) -> list[int]:
        return self._best(term.expression, COUNT // 4)

    def by_period(self, period: Period) -> Iterator[int]:
        """These may write the date in another way than the question does, or not at all."""
        month, day = by_date.expressions(period)
        dated = {*(self._best(day, COUNT // 4) if day else ()), *self._best(month, COUNT // 4)}
        yield from dated
        if rare := retrieval.rarest(self._frequencies, retrieval.SCORED):
            # A date at a document's start is that of all its passages.
            for opening in [passage for passage in dated if not passage & tables.POSITION]:
                first, last = tables.id_range(opening >> tables.SHIFT)
                yield from self._best(any_of(rare), 3, replace(self.within, first=first, last=last))
            yield from self._best(f"{month} AND {any_of(rare)}", COUNT // 2)
        if not self.query.is_constrained:
            yield from by_date.notes_of(self.connection, self.within, period, COUNT)

    def _by_title(self) -> list[int]:
        """For a question of a few common words, many passages tie. The page whose title is just those may be it."""
        if not (rarest := self._rarest[:TITLE_TERMS]):
            return []
        listed = [ids for term in rarest if (ids := retrieval.in_headings(self.connection, self.within, term))]
        if len(listed) > 1 and not set(listed[0]).intersection(*listed[1:]):
            return []  # no heading has them all, so FTS5 need not be asked
        return self._titled(f"heading : {all_of(rarest)}", TITLED)

    def _titled(self, expression: str, count: int) -> list[int]:
        return retrieval.shortest_titles(self.connection, self.within, self.query.constrained(expression), count)

    def _best(self, expression: str, count: int, within: Extent | None = None) -> list[int]:
        return retrieval.best(self.connection, within or self.within, self.query.constrained(expression), count)

    @cached_property
    def _rarest(self) -> list[str]:
        return retrieval.rarest(self._frequencies, math.inf)

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        expressions = (term.expression for term in self.query.terms)
        return {each: retrieval.frequency(self.connection, self.within, each) for each in expressions}
