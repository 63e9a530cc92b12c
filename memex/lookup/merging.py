"""One list from the hits of the project's files, of documents and of run logs.

Their scores are on different scales. So each list keeps its own order, and they take turns by coverage: the share
of the query that a hit holds.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from memex import index
from memex.errors import NotFound
from memex.store import runs

_TURN = 0.9
"""What a list's next hit is worth after each that it has given, so that an equal list is not shut out."""
_FAR_BEHIND = 0.5
"""A project's file with less than this share of another hit's coverage only has some common word."""
_WEAK = 0.6
"""Each store weighs the query's words by its own rarities, so below this a coverage says nothing against another."""
_ASKS_FOR_EARLIER = re.compile(r"(?i)\b(?:earlier|previous|older|first|last|old|all) (?:runs?|logs?|outputs?)\b")


def merge(files: Sequence[index.Hit], others: Sequence[index.Hit], count: int) -> list[index.Hit]:
    """Run logs come last, and the best of them keeps a place unless the other hits all hold more of the query."""
    best = max((hit.coverage for hit in others), default=0.0)
    files = [hit for hit in files if hit.coverage >= _FAR_BEHIND * best] or _not_far_behind(files[:1], best)
    logs = [hit for hit in others if hit.document.kind == index.RUN]
    documents = [hit for hit in others if hit.document.kind != index.RUN]
    merged: list[index.Hit] = []
    taken = [0, 0]
    while heads := [(some[taken[at]], at) for at, some in enumerate((documents, files)) if taken[at] < len(some)]:
        hit, at = max(heads, key=lambda head: (_worth(head[0], taken[head[1]]), head[0].coverage))
        merged.append(hit)
        taken[at] += 1
    if logs:
        merged = _not_far_behind(merged, logs[0].coverage)
        if len(merged) >= count > 1 and logs[0].coverage >= merged[count - 1].coverage:
            merged.insert(count - 1, logs.pop(0))
    return merged + logs


def _worth(hit: index.Hit, given: int) -> float:
    return max(hit.coverage, _WEAK) * _TURN**given


def _not_far_behind(hits: Sequence[index.Hit], best: float) -> list[index.Hit]:
    return [hit for hit in hits if best < _WEAK or hit.coverage >= _FAR_BEHIND * best]


class ReplacedRuns:
    """The logs that a later run of the same command has replaced."""

    def __init__(self, scope: index.Scope) -> None:
        self._scope = scope
        self.left_out: dict[str, None] = {}
        """The refs of those that matched."""

    def leaves_out(self, query: str, document: index.Document) -> bool:
        if document.kind != index.RUN or _ASKS_FOR_EARLIER.search(query) or not (command := _command(document)):
            return False
        later = (run for run in self._runs if run.title == document.title and run.updated > document.updated)
        if any(
            (run.project, run.source, _command(run)) == (document.project, document.source, command) for run in later
        ):
            self.left_out[document.ref] = None
        return document.ref in self.left_out

    @cached_property
    def _runs(self) -> list[index.Document]:
        return index.documents(index.Scope(self._scope.projects, kinds=[index.RUN]))


def _command(document: index.Document) -> str:
    try:
        return runs.load(document.ref).command
    except NotFound:
        return ""
