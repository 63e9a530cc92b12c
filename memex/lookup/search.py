"""Searching the index, and reading what a hit names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memex import config, index
from memex.caller import Caller
from memex.errors import BadInput, Refused
from memex.index import reply
from memex.memory.finding import keep_in_step, note_search
from memex.memory.indexing import SOURCE as NOTES_SOURCE
from memex.memory.indexing import count_as_used
from memex.store import refs
from memex.text.budget import clip, plural

MAX_QUERIES = 20
MAX_LIMIT = 200


@dataclass(frozen=True)
class Results:
    text: str
    hits: list[index.Hit]
    """Query by query, best first, each once. `text` shows as many as its budget allows."""


def search(
    caller: Caller,
    queries: Sequence[str],
    *,
    source: str | None = None,
    limit: int | None = None,
    scope: str = "project",
    within: str | Sequence[str] | None = None,
    budget: int | None = None,
) -> Results:
    """Answer each query with its best sections. `within` keeps to the documents or runs with these refs."""
    settings = config.load(index.SearchSettings, caller.project.root)
    asked = _checked(queries, scope, limit)
    only = [refs.parse(ref)[0] for ref in ([within] if isinstance(within, str) else within or ())]
    area, notes = _catch_up(caller, scope == "all", only, settings)
    repairs = index.repairs()
    sourced = _with_source(area, source) if source else [area]
    count = min(limit or settings.limit, MAX_LIMIT)

    def allow(document: index.Document) -> bool:
        return not (document.in_place and caller.permissions.read(document.origin))

    def hits_for(query: str) -> list[index.Hit]:
        # Later queries need spare hits, for those that an earlier one has taken.
        wanted = min(count * len(asked), count + 10)
        return [hit for part in sourced for hit in index.search(query, part, wanted, allow=allow, settings=settings)]

    found = {query: hits_for(query) for query in asked}
    if index.repairs() != repairs:
        _catch_up(caller, scope == "all", only, settings)
        found = {query: hits_for(query) for query in asked}
    answers = reply.share_out(found, count)
    if not all(answer.hits or answer.repeat for answer in answers) and not only:
        notes.append(reply.list_sources(index.sources(area), unknown=None if sourced else source, shell=caller.shell))
    count_as_used(answer.hits[0].document for answer in answers if answer.hits)
    if not only and source in (None, "", NOTES_SOURCE):
        note_search(caller, notes_only=bool(source))
    notes += _gaps(caller, sourced, answers)
    text = reply.render(answers, notes, budget or settings.budget, root=caller.project.root, shell=caller.shell)
    return Results(text, [hit for answer in answers for hit in answer.hits])


def read_document(caller: Caller, ref: str) -> index.Reading:
    """A document or a section, unless it comes from a file that the user's rules now close."""

    def check(document: index.Document) -> None:
        if document.in_place and (ruling := caller.permissions.read(document.origin)):
            raise Refused(ruling.message)

    if (whole := refs.parse(ref)[0]).startswith(refs.RUN):
        index.index_runs(None, config.load(index.SearchSettings).max_run_bytes, only=[whole])
    reading = index.read(ref, check=check)
    count_as_used([reading.document])
    return reading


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
    project = caller.project
    keep_in_step(caller, everywhere=everywhere)
    left = index.index_runs(
        None if everywhere else project.id, settings.max_run_bytes, effort=2 * settings.max_run_bytes
    )
    notes = [f"Not indexed yet: {plural(len(left), 'older run')}. Search again to include more."] if left else []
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
