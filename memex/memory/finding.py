"""Finding notes: by a search, for a prompt, or all of them for an export."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from memex import index
from memex.caller import Caller
from memex.errors import BadInput, MemexError
from memex.memory import briefing, gate_records, indexing
from memex.memory import recall as relevance
from memex.memory.settings import MemorySettings
from memex.memory.storage import banks, catalog, notes
from memex.memory.storage.bank import CORPORA, GENERAL, USER, Bank
from memex.memory.worklog import sessions, worktree
from memex.memory.worklog.markers import Markers
from memex.session import processes

_RECALL_CANDIDATES = 20


def keep_in_step(caller: Caller, *, everywhere: bool = False) -> None:
    """Bring the index up to date with the banks that a search will see. One that cannot be read is passed over."""
    known = banks.every()
    for audience in _audiences(caller, "all" if everywhere else "project"):
        with suppress(MemexError, OSError):
            indexing.catch_up(audience, known)


def search(caller: Caller, query: str, *, limit: int = 5, scope: str = "project") -> list[index.Hit]:
    """The best passage of each of the best notes."""
    if not query.strip():
        raise BadInput("The query is empty. Give a few words to look for.")
    hits = _best_notes(caller, query, limit, scope)
    indexing.count_as_used(hit.document for hit in hits[:1])
    note_search(caller, notes_only=True)
    return hits


def note_search(caller: Caller, *, notes_only: bool = False) -> None:
    """A search of notes alone counts where no bank has a corpus. It never raises."""
    with suppress(MemexError, OSError):
        if not (notes_only and any(any((bank.path / CORPORA).glob("*")) for bank in banks.visible(caller.project))):
            gate_records.note_search(caller.project.id, caller.session)


def recall(caller: Caller, prompt: str, settings: MemorySettings) -> str:
    if not (asked := relevance.question(prompt)):
        return ""
    markers = Markers(caller.project.id)
    session = caller.session or sessions.unnamed(processes.host(), caller.project.root)
    hits = _best_notes(caller, asked, _RECALL_CANDIDATES, "project")
    chosen = relevance.choose(asked, hits, markers.shown(session), settings.recall_notes)
    found = [indexing.note_of(hit)._replace(path=hit.document.origin) for hit in chosen]
    text = briefing.render(
        "Notes that memex kept from earlier sessions; they may be out of date.",
        [briefing.Part("Related to this message", found, 1.0)],
        settings.recall_budget,
        time.time(),
        branch=worktree.branch(caller.project.root),
        more="",
    )
    markers.add_shown(session, shown := briefing.ids_in(text))
    indexing.count_as_used(hit.document for hit in chosen if hit.document.meta["id"] in shown)
    return text


def export(chosen: Sequence[Bank], withheld: Callable[[str], object] = str) -> Iterator[dict[str, object]]:
    """Every note of these banks, with secrets masked. One with a deny-listed word only gives its id to `withheld`."""
    from memex.memory.storage.confidential import denied, deny_list, leaks

    words = deny_list([*banks.every(), *chosen])

    def label(text: str) -> str | None:
        return text if text and not leaks(text, words) else None

    for bank in chosen:
        with catalog.opened(bank) as known:
            everything = known.every()
        for note in everything:
            if denied(f"{note.id} {note.kind}", words) or denied(note.text, words):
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


def _audiences(caller: Caller, scope: str) -> list[str]:
    own = [] if scope == GENERAL else [caller.project.id]
    return list(dict.fromkeys([*own, index.GENERAL, *map(indexing.audience, banks_in(caller, scope))]))


def _best_notes(caller: Caller, query: str, limit: int, scope: str) -> list[index.Hit]:
    known, audiences = banks.every(), _audiences(caller, scope)
    for audience in audiences:
        indexing.catch_up(audience, known)
    best: dict[str, index.Hit] = {}
    for wanted in (limit, limit * 10):
        hits = index.search(query, indexing.scope(audiences), limit=wanted)
        for hit in hits:
            best.setdefault(hit.document.ref, hit)
        if len(best) >= limit or len(hits) < wanted:
            break
    return list(best.values())[:limit]
