"""Gathering from the banks what a conversation starts with."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memex.memory import briefing, open_questions
from memex.memory.briefing import Part
from memex.memory.settings import MemorySettings
from memex.memory.similarity import Entry
from memex.memory.start_choice import Choice, Chosen
from memex.memory.storage import note_cache, notes, pages
from memex.memory.storage.bank_folder import GENERAL, Bank
from memex.memory.storage.note_cache import NoteCache, NoteCaches
from memex.memory.storage.notes import Note
from memex.search import dates
from memex.text import injected
from memex.text.budget import clip, plural

_SHARES = {"handoffs": 0.35, "log": 0.12, "routes": 0.08}
"""Of the budget. Rules and facts get all that these leave."""
_MOST_OF_A_KIND = 120
_RECENT_HANDOFFS = 12
_OTHER_BRANCHES = 4


class _Found(NamedTuple):
    """What one bank offers."""

    handoffs: list[Note]
    elsewhere: list[Note]
    """Newer handoffs on other branches."""
    logs: list[Note]
    routes: list[Note]
    rules: list[Note]
    facts: list[Note]


def brief(
    banks: Sequence[Bank],
    branch: str,
    settings: MemorySettings,
    search: str,
    commits_since: Callable[[Note], int] = lambda handoff: 0,
) -> str:
    """The text to inject for work on `branch`. `search` names the way to find other notes."""
    now = time.time()
    opening = briefing.OPENING + (f" Paths of notes are under {banks[0].path}." if banks else "")
    with note_cache.all_opened(banks, quick=True) as seen:
        each = {known: _checked(known, branch, settings.facts) for known in seen.each}
        found = _together(each, banks)
        notices = [*(clip(problem, 300) for problem in seen.unread), *_questions(banks)]
        more = " ".join([*_other_branches(found.elsewhere, now), f"{search} finds other notes."])
        more = "\n".join([more, *notices])
        handoffs = [_with_commits(note, commits_since(note)) for note in found.handoffs]
        last = Part("Last handoff", handoffs, _SHARES["handoffs"], is_story=True)
        log = Part("Last work log (what happened, not why)", found.logs[:1], _SHARES["log"], is_story=True)
        routing = Part("Routing", found.routes, _SHARES["routes"])
        room = briefing.room_left(opening, [last, log, routing], settings.budget, now, branch=branch, more=more)
        chosen = _choose(seen, each, banks, room, settings.facts)
    wanted = {note.key for note in [*found.rules, *found.facts[: settings.facts]]}
    left_out = len(wanted - {note.key for note in [*chosen.rules, *chosen.facts]})
    parts = [last, log, Part("Rules", chosen.rules, 0, kind=notes.RULE), routing, Part("Facts", chosen.facts, 0)]
    text = briefing.render(opening, parts, settings.budget, now, branch=branch, more=more, left_out=left_out)
    return text or (injected.wrap("\n".join(notices)) if notices and room > 0 else "")


def is_outdated(banks: Sequence[Bank], text: str) -> bool:
    """Whether a start text shows a note that has since been forgotten or replaced."""
    with note_cache.all_opened(banks, quick=True) as seen:
        return any(not seen.find(id) or seen.last_heir(id) != id for id in briefing.ids_in(text))


def _checked(known: NoteCache, branch: str, facts: int) -> _Found:
    # A quick look can miss an edit in place, so the files of the notes that may be shown are checked.
    while known.recheck(note.path for group in _gather(known, branch, facts) for note in group):
        pass
    known.freeze()
    return _gather(known, branch, facts)


def _gather(known: NoteCache, branch: str, facts: int) -> _Found:
    anywhere = known.newest(notes.HANDOFF, _RECENT_HANDOFFS)
    here = known.newest(notes.HANDOFF, _RECENT_HANDOFFS, branch=branch)
    handoffs = _current(here or anywhere)
    if known.bank.kind == GENERAL:
        handoffs, anywhere = handoffs[:1], []
    newer = {note.branch: note for note in reversed(anywhere) if here and note.rank > here[0].rank}
    return _Found(
        handoffs=handoffs,
        elsewhere=list(reversed(newer.values()))[:_OTHER_BRANCHES],
        logs=_last_log(known, branch, handoffs),
        routes=known.in_file(pages.ROUTING)[:_MOST_OF_A_KIND],
        rules=known.rules(_MOST_OF_A_KIND),
        facts=known.facts(facts),
    )


def _together(each: Mapping[NoteCache, _Found], banks: Sequence[Bank]) -> _Found:
    fields = range(len(_Found._fields))
    return _Found(*([_from(banks[0], known.bank, note) for known in each for note in each[known][n]] for n in fields))


def _choose(seen: NoteCaches, each: Mapping[NoteCache, _Found], banks: Sequence[Bank], room: int, most: int) -> Chosen:
    """A bank after the first gets one fact for every three of the project's own."""

    def note_of(entry: Entry) -> Note:
        return next(_from(banks[0], known.bank, note) for known in each for note in known.notes_of(entry))

    rules = sorted((known.entry_of(note) for known in each for note in each[known].rules), key=lambda rule: -rule.rank)
    turns = [
        (not note.pinned, (position + 1) * (3 if number else 1), known.entry_of(note))
        for number, known in enumerate(each)
        for position, note in enumerate(each[known].facts)
    ]
    facts, now = [entry for *_, entry in sorted(turns, key=lambda turn: turn[:2])], time.time()
    return Choice(seen.subjects, note_of, lambda note: briefing.cost_of(note, now)).make(rules, facts, room, most)


def _questions(banks: Sequence[Bank]) -> list[str]:
    count = sum(map(open_questions.count, banks))
    return [f"Waiting for judgement: {plural(count, 'question')} on memory. See `memex dream triage`."] if count else []


def _other_branches(handoffs: list[Note], now: float) -> list[str]:
    named = ", ".join(f"{note.branch[:60]} ({dates.age(now - note.created)})" for note in handoffs)
    return [f"Newer handoffs on other branches: {named}."] if named else []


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


def _last_log(known: NoteCache, branch: str, handoffs: list[Note]) -> list[Note]:
    """This branch's last log, unless the handoff comes from another branch or there is none."""
    borrowed = [note.branch for note in handoffs[:1] if note.branch not in (branch, "")]
    return (not borrowed and known.newest(notes.LOG, 1, branch=branch)) or known.newest(notes.LOG, 1)


def _from(first: Bank, bank: Bank, note: Note) -> Note:
    """A note of `bank`, with paths that lead to it from the first bank."""
    if bank == first:
        return note
    text = f"{note.text} (under ../{bank.name})" if note.kind == notes.ROUTE else note.text
    return note._replace(text=text, path=f"../{bank.name}/{note.path}")
