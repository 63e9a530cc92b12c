"""The part of a search that looks through documents, notes and run logs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from memex import index
from memex.access import Hidden
from memex.caller import Caller
from memex.index import reply
from memex.index.source import path_filter
from memex.lookup import merging, stored
from memex.memory.finding import keep_in_step
from memex.text.budget import plural


class Indexed:
    """What one search may look through. With `only`, just the documents or runs that have these refs."""

    def __init__(
        self,
        caller: Caller,
        settings: index.SearchSettings,
        *,
        everywhere: bool,
        only: list[str],
        source: str | None,
        path: str | None,
    ) -> None:
        self._caller, self._settings, self._everywhere = caller, settings, everywhere
        self._only, self._source, self._path = only, source, path
        self._keep = path_filter.keeping(caller, path)
        self._missing: list[str] = []
        own = index.Scope((caller.project.id, index.GENERAL), worktree=str(caller.project.root))
        self._area = index.Scope(refs=only) if only else index.Scope() if everywhere else own
        self._catch_up()
        self._sourced = _with_source(self._area, source) if source else [self._area]
        self._replaced = merging.ReplacedRuns(self._area)

    @property
    def has_source(self) -> bool:
        return bool(self._sourced)

    def search(self, asked: Sequence[str], wanted: int, room: int) -> dict[str, list[index.Hit]]:
        repairs = index.repairs()
        found = {query: self._hits(query, wanted, room) for query in asked}
        if index.repairs() == repairs:
            return found
        self._catch_up()
        return {query: self._hits(query, wanted, room) for query in asked}

    def notes(self, answers: Sequence[reply.Answer], *, has_files: bool) -> list[str]:
        """What was left out, and where a query found nothing, what there is to search."""
        notes = list(dict.fromkeys(self._missing))
        if not (all(answer.hits or answer.repeat for answer in answers) or self._only or self._path):
            unknown = None if self._sourced or has_files else self._source
            if (sources := index.sources(self._area)) or not has_files:
                notes.append(reply.list_sources(sources, unknown=unknown, shell=self._caller.shell))
        if earlier := list(self._replaced.left_out):
            named = f"{plural(len(earlier), 'log')} that a later run of the same command replaced"
            notes.append(f"Left out: {named}. To search one, give its ref as the source: {', '.join(earlier[:3])}.")
        return notes + _gaps(self._caller, self._sourced, answers)

    @cached_property
    def hidden(self) -> Hidden:
        return Hidden(self._caller)

    def _catch_up(self) -> None:
        """Bring in the runs and notes that are not indexed yet."""
        most = self._settings.max_run_bytes
        if self._only:
            index.index_runs(None, most, only=self._only)
            return
        with index.unless_busy(self._missing.append):
            self._missing += keep_in_step(self._caller, everywhere=self._everywhere)
            if left := index.index_runs(None if self._everywhere else self._caller.project.id, most, effort=2 * most):
                self._missing.append(
                    f"Not indexed yet: {plural(len(left), 'older run')}. Search again to include more."
                )

    def _hits(self, query: str, wanted: int, room: int) -> list[index.Hit]:
        areas = [replace(area, kinds=[index.FILE]) for area in self._sourced] if self._path else self._sourced
        allow, note = partial(self._allows, query), self._missing.append
        search = partial(index.search, allow=allow, settings=self._settings, note=note, room=room)
        return [hit for area in areas for hit in search(query, area, wanted, allows_few=bool(self._path))]

    def _allows(self, query: str, document: index.Document) -> bool:
        if document.in_place:
            is_kept = not self._path or self._keep(os.path.relpath(document.origin, self._caller.project.root))
            return is_kept and not stored.why_closed(self.hidden, document)
        return bool(self._only or self._source) or not self._replaced.leaves_out(query, document)


def _with_source(area: index.Scope, source: str) -> list[index.Scope]:
    """`area` narrowed to the source of that name, else those whose names hold it, else the document of that ref."""
    if index.has_documents(exact := replace(area, source=source)):
        return [exact]
    if similar := [name for name in index.sources(area) if source.strip().casefold() in name.casefold()]:
        return [replace(area, source=tuple(similar))]
    return [by_ref] if not area.refs and index.has_documents(by_ref := replace(area, refs=[source])) else []


def _gaps(caller: Caller, searched: Sequence[index.Scope], answers: Sequence[reply.Answer]) -> list[str]:
    """Name the huge logs whose middle was not searched, where that may be why an answer is missing."""
    found = {hit.document.ref: hit.document for answer in answers for hit in answer.hits}
    if any(not answer.hits or answer.hits[0].coverage < 0.8 for answer in answers):
        found |= {run.ref: run for area in searched for run in index.partly_indexed(area)}
    partial = sorted((run for run in found.values() if index.UNINDEXED in run.meta), key=lambda run: -run.updated)
    return [
        "Lines {:,}-{:,} of ".format(*run.meta[index.UNINDEXED])
        + f"{run.ref} are not indexed. To look there: "
        + (f"`memex read {run.ref} --grep REGEX`." if caller.shell else f'memex_read(ref="{run.ref}", grep=REGEX).')
        for run in partial[:2]
    ]
