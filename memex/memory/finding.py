"""Finding notes: by a search, or all of them for an export."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from memex import index
from memex.caller import Caller
from memex.errors import BadInput, MemexError, StorageError
from memex.memory import indexing, note_layout
from memex.memory.similarity import entry_of
from memex.memory.storage import banks, leaks, note_cache, notes, usage
from memex.memory.storage.bank_folder import CORPORA, GENERAL, USER, Bank
from memex.memory.storage.note_cache import NoteCaches
from memex.search import dates

_MOST_NEWER = 5
_RIVAL = 0.85
"""A related newer note goes ahead of a hit if it matches the query at least this well, compared with the hit."""
_LONGEST_CLAIM = 200
"""In characters of its stems. A longer note covers several subjects, and a newer one does not displace it."""
_SNIPPET_TOKENS = 100


def keep_in_step(caller: Caller, *, everywhere: bool = False) -> list[str]:
    """Bring the index up to date with the banks that a search will see. Returns a line on each that it could not."""
    known, problems = banks.every(), []
    seen = banks_in(caller, "all" if everywhere else "project")
    for audience in dict.fromkeys([caller.project.id, index.GENERAL, *map(indexing.audience, seen)]):
        try:
            indexing.catch_up(audience, known)
        except (MemexError, OSError) as error:
            problems.append(f"Some notes may be missing from this search: {error}")
    return problems


def search(caller: Caller, query: str, *, limit: int = 5, scope: str = "project") -> list[index.Hit]:
    """The best notes, each behind any newer ones on its subject."""
    if not query.strip():
        raise BadInput("The query is empty. Give a few words to look for.")
    seen = banks_in(caller, scope)
    try:
        best = best_notes(seen, query, max(limit, _MOST_NEWER))
    except OSError as error:
        raise StorageError(
            f"The notes cannot be searched ({error.filename}: {error.strerror}). `memex memory export` prints them all."
        ) from None
    indexing.count_as_used(hit.document for hit in best[:1])
    note_search(caller, notes_only=True)
    return with_newer(seen, best, limit)


def note_search(caller: Caller, *, notes_only: bool = False) -> None:
    """Tell the blocked gate of a search. One of notes alone counts only where no bank has a corpus. It never raises."""
    with suppress(MemexError, OSError):
        if not (notes_only and any(any((bank.path / CORPORA).glob("*")) for bank in banks.visible(caller.project))):
            usage.note_search(caller.project.id, caller.session)


def newest_first(caller: Caller, hits: Sequence[index.Hit], limit: int) -> list[index.Hit]:
    """The hits of any search, with each note behind the newer notes on its subject, and headed by its age."""
    names = {hit.document.meta.get("bank") for hit in hits if hit.document.kind == index.NOTE}
    if not names:
        return list(hits)
    seen = dict.fromkeys([*banks.visible(caller.project), *(bank for bank in banks.every() if bank.name in names)])
    return [_labelled(hit) for hit in with_newer(list(seen), hits, limit)]


def with_newer(seen: Sequence[Bank], hits: Sequence[index.Hit], limit: int, *, retired: bool = True) -> list[index.Hit]:
    """At most `limit` hits, in which a note follows whatever may have corrected it, even if the search missed that.

    Without `retired`, a note that was replaced gives its place to the one that replaced it.
    """
    placed: dict[str, index.Hit] = {}
    by_id = {hit.document.meta["id"]: hit for hit in reversed(hits) if hit.document.kind == index.NOTE}
    with note_cache.all_opened(seen, quick=True) as known:
        for hit in hits:
            if len(placed) >= limit:
                break
            if hit.document.kind != index.NOTE:
                placed.setdefault(hit.ref, hit)
                continue
            own = hit.document.meta["id"]
            for note_id in _with_corrections(known, own, by_id, limit):
                found = hit if note_id == own else by_id.get(note_id) or _as_hit(known, note_id, hit)
                if found and (retired or not _is_retired(known, note_id)):
                    placed.setdefault(found.ref, found)
    return list(placed.values())[:limit]


def best_notes(seen: Sequence[Bank], query: str, limit: int) -> list[index.Hit]:
    """The best passage of each of the notes that match best."""
    audiences = list(dict.fromkeys(map(indexing.audience, seen)))
    for audience in audiences:
        indexing.catch_up(audience, seen)
    best: dict[str, index.Hit] = {}
    for wanted in (limit, limit * 10) if seen else ():
        hits = index.search(query, indexing.scope(audiences), limit=wanted)
        for hit in hits:
            best.setdefault(hit.document.ref, hit)
        if len(best) >= limit or len(hits) < wanted:
            break
    return list(best.values())[:limit]


def export(chosen: Sequence[Bank], withheld: Callable[[str], object] = str) -> Iterator[dict[str, object]]:
    """Every note of these banks, with secrets masked. One with a deny-listed word only gives its id to `withheld`."""
    words = leaks.deny_list([*banks.every(), *chosen])

    def label(text: str) -> str | None:
        return text if text and not leaks.found_in(text, words) else None

    for bank in chosen:
        with note_cache.opened(bank) as known:
            everything = known.every()
        for note in everything:
            if leaks.denied(f"{note.id} {note.kind}", words) or leaks.denied(note.text, words):
                withheld(note.id)
                continue
            yield {
                "id": note.id,
                "bank": label(bank.name),
                "scope": bank.kind,
                "kind": note.kind,
                "text": note.text,
                "created": notes.timestamp(note.created),
                "branch": label(note.branch),
                "path": label(note.path),
                "pinned": bool(note.pinned),
                "archived": note.archived,
            }


def banks_in(caller: Caller, scope: str) -> list[Bank]:
    """`project` is what the project sees, `general` only the general banks, and `all` every bank but users'."""
    if scope == "project":
        return banks.visible(caller.project)
    return [bank for bank in banks.every() if bank.kind == GENERAL or (scope == "all" and bank.kind != USER)]


def _with_corrections(known: NoteCaches, note_id: str, hits: Mapping[str, index.Hit], limit: int) -> list[str]:
    """The ids to show for a hit: the newer notes on its subject, itself, and a newer note that is only alike."""
    found = known.find(heir := known.last_heir(note_id))
    if not found or not 0 < len((entry := entry_of(found[1])).words) <= _LONGEST_CLAIM:
        return [heir, note_id]
    subjects = known.subjects
    rivals = {id for id, hit in hits.items() if hit.coverage >= _RIVAL * hits[note_id].coverage}
    group = [entry]
    for member in group:
        if len(group) <= _MOST_NEWER:
            newer = (each for each in subjects.newer_related(member) if each not in group)
            group += [each for each in newer if each.id in rivals or subjects.have_one_subject(member, each)]
    ahead = sorted(group[: max(2, min(limit, _MOST_NEWER + 1))], key=lambda each: -each.rank)
    behind = subjects.newer_alike(entry)[:1]
    return [*(each.id for each in ahead), note_id, *(each.id for each in behind)]


def _is_retired(known: NoteCaches, note_id: str) -> bool:
    found = known.find(note_id)
    return bool(found and notes.doubt(found[1]) and (found[1].archived or known.last_heir(note_id) != note_id))


def _as_hit(known: NoteCaches, note_id: str, older: index.Hit) -> index.Hit | None:
    if not (found := known.find(note_id)):
        return None
    bank, note = found
    document = index.find(indexing.audience(bank), indexing.origin_of(bank, note))
    snippet, lines = note_layout.shorten(note.text, _SNIPPET_TOKENS), note.text.count("\n") + 1
    older = replace(older, heading="", anchor="", snippet=snippet, text=note.text, first_line=1, last_line=lines)
    return replace(older, ref=document.ref, document=document) if document else None


def _labelled(hit: index.Hit) -> index.Hit:
    if hit.document.kind != index.NOTE:
        return hit
    note = indexing.note_of(hit)
    label = f"{note.kind} {note.id}, {dates.age(time.time() - note.said)}"
    return replace(hit, heading=f"{hit.heading} ({label})" if hit.heading else label)
