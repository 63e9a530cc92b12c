"""Gathering from the banks what a conversation starts with."""

import time
from collections.abc import Callable, Sequence

from memex.memory import note_layout, open_questions
from memex.memory.note_layout import Briefing, Part
from memex.memory.settings import MemorySettings
from memex.memory.similarity import Entry, entry_of
from memex.memory.start_choice import Choice
from memex.memory.storage import note_cache, notes, pages
from memex.memory.storage.bank_folder import GENERAL, Bank
from memex.memory.storage.note_cache import NoteCache
from memex.memory.storage.notes import Note
from memex.search import dates
from memex.text import injected
from memex.text.budget import clip, plural

_SHARES = {"handoffs": 0.35, "log": 0.12, "routes": 0.08}
"""Of the budget. Rules and facts get all that these leave."""
_MOST_OF_A_KIND = 120
_RECENT_HANDOFFS = 12
_OTHER_BRANCHES = 4


def brief(
    banks: Sequence[Bank],
    branch: str,
    settings: MemorySettings,
    search: str,
    commits_since: Callable[[Note], int] = lambda handoff: 0,
) -> str:
    """The text to inject for work on `branch`. `search` names the way to find other notes."""
    opening = note_layout.OPENING + (f" Paths of notes are under {banks[0].path}." if banks else "")
    with note_cache.all_opened(banks, quick=True) as seen:
        each = {known: _checked(known, branch, settings.facts) for known in seen.each}

        def found(part: str) -> list[Note]:
            return [_from(banks[0], known.bank, note) for known in each for note in each[known][part]]

        def note_of(entry: Entry) -> Note:
            return next(_from(banks[0], known.bank, note) for known in each for note in known.notes_of(entry))

        notices = [clip(problem, 300) for problem in seen.unread]
        if count := sum(map(open_questions.count, banks)):
            notices.append(f"Waiting for judgement: {plural(count, 'question')} on memory. See `memex dream triage`.")
        more = f"{_other_branches(found('elsewhere'))}{search} finds other notes."
        page = Briefing(opening, "\n".join([more, *notices]), settings.budget, branch, time.time())
        handoffs = [_with_commits(note, commits_since(note)) for note in found("handoffs")]
        last = Part("Last handoff", handoffs, _SHARES["handoffs"], is_long=True)
        log = Part("Last work log (what happened, not why)", found("logs")[:1], _SHARES["log"], is_long=True)
        routing = Part("Routing", found("routes"), _SHARES["routes"])
        room = page.room_left([last, log, routing])
        newest = sorted(map(entry_of, found("rules")), key=lambda rule: -rule.rank)
        best = _in_turns([offered["facts"] for offered in each.values()])
        rules, facts = Choice(seen.subjects, note_of, page.cost_of).make(newest, best, room, settings.facts)
    wanted = {note.key for note in [*found("rules"), *found("facts")[: settings.facts]]}
    parts = [last, log, Part("Rules", rules, 0, kind=notes.RULE), routing, Part("Facts", facts, 0)]
    text = page.render(parts, left_out=len(wanted - {note.key for note in [*rules, *facts]}))
    return text or (injected.wrap("\n".join(notices)) if notices and room > 0 else "")


def is_outdated(banks: Sequence[Bank], text: str) -> bool:
    """Whether a start text shows a note that has since been forgotten or replaced."""
    with note_cache.all_opened(banks, quick=True) as seen:
        return any(not seen.find(id) or seen.last_heir(id) != id for id in note_layout.ids_in(text))


def _checked(known: NoteCache, branch: str, facts: int) -> dict[str, list[Note]]:
    # A quick look can miss an edit in place, so the files of the notes that may be shown are checked.
    while known.recheck(note.path for group in _offered(known, branch, facts).values() for note in group):
        pass
    known.freeze()
    return _offered(known, branch, facts)


def _offered(known: NoteCache, branch: str, facts: int) -> dict[str, list[Note]]:
    """What one bank has for each part. `elsewhere` has the newer handoffs of other branches."""
    anywhere = known.newest(notes.HANDOFF, _RECENT_HANDOFFS)
    here = known.newest(notes.HANDOFF, _RECENT_HANDOFFS, branch=branch)
    handoffs = _current(here or anywhere)
    if known.bank.kind == GENERAL:
        handoffs, anywhere = handoffs[:1], []
    newer = {note.branch: note for note in reversed(anywhere) if here and note.rank > here[0].rank}
    is_borrowed = handoffs and handoffs[0].branch not in (branch, "")
    return {
        "handoffs": handoffs,
        "elsewhere": list(reversed(newer.values()))[:_OTHER_BRANCHES],
        "logs": (not is_borrowed and known.newest(notes.LOG, 1, branch=branch)) or known.newest(notes.LOG, 1),
        "routes": known.in_file(pages.ROUTING)[:_MOST_OF_A_KIND],
        "rules": known.rules(_MOST_OF_A_KIND),
        "facts": known.facts(facts),
    }


def _in_turns(facts: Sequence[list[Note]]) -> list[Entry]:
    """Each bank's facts in one list, pinned ones first. A later bank gets one for every three of the first bank's."""
    turns = [(turn * (3 if bank else 1), note) for bank, own in enumerate(facts) for turn, note in enumerate(own, 1)]
    return [entry_of(note) for _, note in sorted(turns, key=lambda pair: (not pair[1].pinned, pair[0]))]


def _other_branches(handoffs: list[Note]) -> str:
    named = ", ".join(f"{note.branch[:60]} ({dates.age(time.time() - note.created)})" for note in handoffs)
    return named and f"Newer handoffs on other branches: {named}. "


def _with_commits(handoff: Note, count: int) -> Note:
    return handoff._replace(extra={notes.DOUBT: f"{plural(count, 'commit')} since"}) if count else handoff


def _current(handoffs: list[Note]) -> list[Note]:
    """Of handoffs, newest first: the last, those of sessions that ran beside it, and what a person typed."""
    # A long handoff is whole in the archive and shortened in NOW.md.
    whole = {note.id: max((n for n in handoffs if n.id == note.id), key=lambda n: len(n.text)) for note in handoffs}
    typed = [note for note in whole.values() if pages.is_unlabelled(note)]
    written = [note for note in whole.values() if note not in typed]
    beside = {
        note.session: note
        for note in reversed(written[1:])
        if note.branch == written[0].branch and not notes.replaces(written[0], note)
    }
    chosen = [*written[:1], *list(reversed(beside.values()))[:2], *typed[:1]]
    return sorted(chosen, key=lambda note: -note.rank)


def _from(first: Bank, bank: Bank, note: Note) -> Note:
    """A note of `bank`, with paths that lead to it from the first bank."""
    if bank == first:
        return note
    text = f"{note.text} (under ../{bank.name})" if note.kind == notes.ROUTE else note.text
    return note._replace(text=text, path=f"../{bank.name}/{note.path}")
