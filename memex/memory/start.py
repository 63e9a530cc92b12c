"""Gathering from the banks what a conversation starts with."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from memex.errors import StorageError
from memex.memory import briefing
from memex.memory.briefing import Part
from memex.memory.settings import MemorySettings
from memex.memory.storage import catalog, notes, pages
from memex.memory.storage.bank import GENERAL, Bank
from memex.memory.storage.catalog import Catalog
from memex.memory.storage.notes import Note

_MOST_OF_A_KIND = 120
_RECENT_HANDOFFS = 12
_OTHER_BRANCHES = 4


def brief(banks: Sequence[Bank], branch: str, settings: MemorySettings, search: str) -> str:
    """The text to inject for work on `branch`. `search` names the way to find other notes."""
    found: dict[str, list[Note]] = defaultdict(list)
    facts: list[list[Note]] = []
    for bank in banks:
        # One bank that cannot be read must not hide the others; `memex memory status` names it.
        with suppress(StorageError), catalog.opened(bank, quick=True) as known:
            chosen = _choose(known, branch, settings.facts)
            # A quick look can miss an edit in place, so the notes that are about to be shown are checked.
            while known.recheck(note.path for group in chosen.values() for note in group):
                chosen = _choose(known, branch, settings.facts)
            if bank != banks[0]:
                chosen = {name: [_from_outside(note, bank) for note in group] for name, group in chosen.items()}
            facts.append(chosen.pop("facts"))
            for name, group in chosen.items():
                found[name] += group
    now = time.time()
    parts = [
        Part("Last handoff", found["handoffs"], 0.35, is_story=True),
        Part("Last work log (what happened, not why)", found["logs"][:1], 0.12, is_story=True),
        Part("Rules", found["rules"], 0.3),
        Part("Routing", found["routes"], 0.08),
        Part("Facts", _interleave(facts)[: settings.facts], 0.15),
    ]
    more = f"{search} finds other notes."
    if others := ", ".join(f"{note.branch[:60]} ({briefing.age(now - note.created)})" for note in found["elsewhere"]):
        more = f"Newer handoffs on other branches: {others}. {more}"
    where = f" Paths of notes are under {banks[0].path}." if banks else ""
    opening = f"Notes that memex kept from earlier sessions; they may be out of date.{where}"
    return briefing.render(opening, parts, settings.budget, now, branch=branch, more=more)


def _choose(known: Catalog, branch: str, facts: int) -> dict[str, list[Note]]:
    anywhere = known.newest(notes.HANDOFF, _RECENT_HANDOFFS)
    here = known.newest(notes.HANDOFF, _RECENT_HANDOFFS, branch=branch)
    handoffs = _current(here or anywhere)
    if known.bank.kind == GENERAL:
        handoffs, anywhere = handoffs[:1], []
    newer = {note.branch: note for note in reversed(anywhere) if here and note.created > here[0].created}
    rules = known.in_file(pages.CORE)[:_MOST_OF_A_KIND]
    return {
        "handoffs": handoffs,
        "elsewhere": list(reversed(newer.values()))[:_OTHER_BRANCHES],
        "logs": _last_log(known, branch, handoffs),
        "rules": rules + known.newest(notes.RULE, _MOST_OF_A_KIND, archived=False),
        "routes": known.in_file(pages.ROUTING)[:_MOST_OF_A_KIND],
        "facts": known.most_useful(facts),
    }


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
    return sorted(chosen, key=lambda note: -note.created)


def _last_log(known: Catalog, branch: str, handoffs: list[Note]) -> list[Note]:
    """This branch's last log, unless the handoff comes from another branch or there is none."""
    borrowed = [note.branch for note in handoffs[:1] if note.branch not in (branch, "")]
    return (not borrowed and known.newest(notes.LOG, 1, branch=branch)) or known.newest(notes.LOG, 1)


def _from_outside(note: Note, bank: Bank) -> Note:
    """`note` with paths that lead to it from the first bank."""
    text = f"{note.text} (under ../{bank.name})" if note.kind == notes.ROUTE else note.text
    return note._replace(text=text, path=f"../{bank.name}/{note.path}")


def _interleave(groups: list[list[Note]]) -> list[Note]:
    """Three of the project's facts to each general one, pinned ones before all."""
    ranked = [
        (not note.pinned, (position + 1) * (3 if number else 1), note)
        for number, group in enumerate(groups)
        for position, note in enumerate(group)
    ]
    return [note for *_, note in sorted(ranked, key=lambda entry: entry[:2])]
