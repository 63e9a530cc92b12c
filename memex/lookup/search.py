"""One search over the project's files, indexed documents, notes and run logs."""

import math
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass

from memex import config, files, index
from memex.caller import Caller
from memex.errors import BadInput
from memex.index import reply
from memex.index.source import hits
from memex.index.source.listing import Listing
from memex.lookup import in_index, in_project, merging, references
from memex.memory.finding import newest_first, note_search
from memex.memory.indexing import SOURCE as NOTES_SOURCE
from memex.memory.indexing import count_as_used
from memex.store import refs
from memex.text.budget import clip, size

MAX_QUERIES = 20
MAX_LIMIT = 200
_BOOKKEEPING_SECONDS = 0.2
_CUT = "…\n[Cut to fit. Ask fewer queries at once.]"


@dataclass(frozen=True)
class Results:
    text: str
    hits: list[index.Hit]
    """Query by query, best first, each once. `text` shows as many as its budget allows."""
    notes: Sequence[str] = ()
    """On the project's files that `hits` may lack."""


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
    patient_until = time.monotonic() + index.SEARCH_PATIENCE
    with nullcontext() if only or source else closing(Listing(caller.project)) as listing:
        with files.waiting_at_most(index.SEARCH_PATIENCE):
            indexed = in_index.Indexed(caller, settings, everywhere=scope == "all", only=only, source=source, path=path)
            others = indexed.search(asked, wanted, budget // len(asked))
        named = in_project.Source(source, indexed.has_source) if source else None
        project = in_project.Found()
        if not only:
            # A search that has waited for one store's lock does not wait as long again for the other's.
            with files.waiting_at_most(math.inf if time.monotonic() < patient_until else _BOOKKEEPING_SECONDS):
                project = in_project.search(caller, indexed.hidden, listing, others, named, path, count, budget)
    if settings.semantic:
        # The project's own index goes by words, so it replaces only the documents that it found too.
        project.origins &= {hit.origin for some in project.hits.values() for hit in some}
    found = {
        query: merging.merge(project.hits.get(query, []), project.without_files(others[query]), count)
        for query in asked
    }
    with files.waiting_at_most(_BOOKKEEPING_SECONDS), index.unless_busy():
        best = [some[0].document for some in found.values() if some]
        found = found if only else {query: newest_first(caller, some, wanted) for query, some in found.items()}
        count_as_used(best)
        if not only and source in (None, "", NOTES_SOURCE):
            note_search(caller, notes_only=bool(source))
    answers = reply.share_out(found, count)
    notes = [*project.notes, *indexed.notes(answers, has_files=project.has_files)]
    text = _render(caller, project, answers, notes, budget)
    return Results(text, [hit for answer in answers for hit in answer.hits], project.unranked or project.notes)


def _render(
    caller: Caller, project: in_project.Found, answers: Sequence[reply.Answer], notes: Sequence[str], budget: int
) -> str:
    """Where a query has a list of references, that is shown in place of its hits in the project's files."""
    rest = []
    for answer in answers:
        if answer.query not in project.lists:
            repeat = answer.repeat and hits.for_reply(answer.repeat)
            rest.append(reply.Answer(answer.query, list(map(hits.for_reply, answer.hits)), repeat))
            continue
        # A log that happens to hold the name does not say who calls it.
        unwanted = index.RUN if references.asks_for_uses(answer.query) else None
        if documents := [hit for hit in project.without_files(answer.hits) if hit.document.kind != unwanted]:
            rest.append(reply.Answer(answer.query, documents))
    lists = "\n\n".join(project.lists.values())
    if not rest:
        return clip("\n\n".join([lists, *notes]), budget, _CUT)
    room = max(budget - size(lists) - 2, budget // 8) if lists else budget
    text = reply.render(rest, notes, room, root=caller.project.root, shell=caller.shell)
    return f"{clip(lists, budget - size(text) - 2, _CUT)}\n\n{text}" if lists else text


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
