"""One search over the project's files, indexed documents, notes and run logs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from memex import config, files, index
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import BadInput
from memex.index import reply
from memex.index.source import globs, hits
from memex.lookup import in_project, merging, stored
from memex.lookup.stored import read_document as read_document
from memex.memory.finding import keep_in_step, note_search
from memex.memory.indexing import SOURCE as NOTES_SOURCE
from memex.memory.indexing import count_as_used
from memex.store import refs
from memex.text.budget import clip, plural, size

MAX_QUERIES = 20
MAX_LIMIT = 200


@dataclass(frozen=True)
class Results:
    text: str
    hits: list[index.Hit]
    """Query by query, best first, each once. `text` shows as many as its budget allows."""
    notes: Sequence[str] = ()
    """What `text` says of files that were not searched."""


def search(
    caller: Caller,
    queries: Sequence[str],
    *,
    source: str | None = None,
    path: str | None = None,
    limit: int | None = None,
    scope: str = "project",
    within: str | Sequence[str] | None = None,
    budget: int | None = None,
) -> Results:
    """Answer each query with its best hits. A name, or "who calls NAME", is answered with its references.

    `path` keeps to the files that match a glob, and `within` to the documents or runs with these refs.
    """
    settings = config.load(index.SearchSettings, caller.project.root)
    asked = _checked(queries, scope, limit)
    only = [refs.parse(ref)[0] for ref in ([within] if isinstance(within, str) else within or ())]
    count, budget = min(limit or settings.limit, MAX_LIMIT), budget or settings.budget
    # Later queries need spare hits, for those that an earlier one has taken.
    wanted = min(count * len(asked), count + 10)
    with files.waiting_at_most(index.SEARCH_PATIENCE):
        stores = _Stores(caller, settings, scope == "all", only, source, path)
        others = stores.search(asked, wanted)
    project = in_project.Found() if only else in_project.search(caller, others, source, path, count, budget)
    found = {
        query: merging.merge(project.hits.get(query, []), project.without_files(others[query]), count)
        for query in asked
    }
    answers = reply.share_out(found, count)
    notes = [*project.notes, *stores.notes(answers, has_files=project.has_files)]
    with files.waiting_at_most(0.2), index.unless_busy():
        count_as_used(answer.hits[0].document for answer in answers if answer.hits)
        if not only and source in (None, "", NOTES_SOURCE):
            note_search(caller, notes_only=bool(source))
    text = _render(caller, project, answers, notes, budget)
    return Results(text, [hit for answer in answers for hit in answer.hits], project.notes)


class _Stores:
    """The documents, notes and logs that one search looks through."""

    def __init__(
        self,
        caller: Caller,
        settings: index.SearchSettings,
        everywhere: bool,
        only: list[str],
        source: str | None,
        path: str | None,
    ) -> None:
        self._caller, self._settings, self._everywhere = caller, settings, everywhere
        self._only, self._source, self._path = only, source, path
        self._area, self._missing = _catch_up(caller, everywhere, only, settings)
        self._sourced = _with_source(self._area, source) if source else [self._area]
        self._replaced = merging.ReplacedRuns(self._area)

    def search(self, asked: Sequence[str], wanted: int) -> dict[str, list[index.Hit]]:
        caller, settings, repairs = self._caller, self._settings, index.repairs()
        hidden, keep = cache(lambda: Hidden(caller)), globs.keeping(caller, self._path)

        def hits_for(query: str) -> list[index.Hit]:
            def allow(document: index.Document) -> bool:
                if not document.in_place:
                    return not self._path and bool(
                        self._only or self._source or not self._replaced.leaves_out(query, document)
                    )
                return keep(os.path.relpath(document.origin, caller.project.root)) and not stored.why_closed(
                    hidden(), document
                )

            areas = [replace(area, kinds=[index.FILE]) for area in self._sourced] if self._path else self._sourced
            search_in = partial(index.search, query, allow=allow, settings=settings, note=self._missing.append)
            return [hit for area in areas for hit in search_in(area, wanted)]

        found = {query: hits_for(query) for query in asked}
        if index.repairs() == repairs:
            return found
        _catch_up(caller, self._everywhere, self._only, settings)
        return {query: hits_for(query) for query in asked}

    def notes(self, answers: Sequence[reply.Answer], *, has_files: bool) -> list[str]:
        notes = list(dict.fromkeys(self._missing))
        if not all(answer.hits or answer.repeat for answer in answers) and not self._only and not self._path:
            sources = index.sources(self._area)
            if sources or not has_files:
                unknown = None if self._sourced or has_files else self._source
                notes.append(reply.list_sources(sources, unknown=unknown, shell=self._caller.shell))
        if earlier := list(self._replaced.left_out):
            named = f"{plural(len(earlier), 'log')} that a later run of the same command replaced"
            notes.append(f"Left out: {named}. To search one, give its ref as the source: {', '.join(earlier[:3])}.")
        return notes + _gaps(self._caller, self._sourced, answers)


def _render(
    caller: Caller, project: in_project.Found, answers: Sequence[reply.Answer], notes: Sequence[str], budget: int
) -> str:
    """A list of references stands for its query's hits in the project's files."""
    rest = [
        reply.Answer(answer.query, project.without_files(answer.hits)) if answer.query in project.lists else answer
        for answer in answers
    ]
    rest = [
        reply.Answer(
            answer.query, list(map(hits.for_reply, answer.hits)), answer.repeat and hits.for_reply(answer.repeat)
        )
        for answer in rest
        if answer.hits or answer.query not in project.lists
    ]
    lists = "\n\n".join(project.lists.values())
    if not rest:
        return clip("\n\n".join([lists, *notes]), budget)
    room = max(budget - size(lists) - 2, budget // 4) if lists else budget
    text = reply.render(rest, notes, room, root=caller.project.root, shell=caller.shell)
    return f"{clip(lists, budget - size(text) - 2)}\n\n{text}" if lists else text


def _checked(queries: Sequence[str], scope: str, limit: int | None) -> list[str]:
    asked = list(dict.fromkeys(filter(None, map(str.strip, [queries] if isinstance(queries, str) else queries))))
    if not asked:
        raise BadInput("There is nothing to search for. Give a question or a few words.")
    if len(asked) > MAX_QUERIES:
        raise BadInput(f"One call takes up to {MAX_QUERIES} queries, not {len(asked)}. Ask the rest in another.")
    if scope not in ("project", "all"):
        raise BadInput(f"The scope is project or all, not {clip(scope, 40)!r}. Leave it out to search this project.")
    if limit is not None and limit < 1:
        raise BadInput(f"The limit must be at least 1, not {limit}. Leave it out for the default.")
    return asked


def _catch_up(
    caller: Caller, everywhere: bool, only: list[str], settings: index.SearchSettings
) -> tuple[index.Scope, list[str]]:
    """Bring in the runs and notes that are not indexed yet. Gives the scope to search, and what is still missing."""
    if only:
        index.index_runs(None, settings.max_run_bytes, only=only)
        return index.Scope(refs=only), []
    project, most = caller.project, settings.max_run_bytes
    notes: list[str] = []
    with index.unless_busy(notes.append):
        keep_in_step(caller, everywhere=everywhere)
        left = index.index_runs(None if everywhere else project.id, most, effort=2 * most)
        notes += [f"Not indexed yet: {plural(len(left), 'older run')}. Search again to include more."] if left else []
    return index.Scope() if everywhere else index.Scope((project.id, index.GENERAL), worktree=str(project.root)), notes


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
