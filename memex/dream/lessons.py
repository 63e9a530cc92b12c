"""The weekly look for general lessons: when it is due, and which notes it compares."""

import time

from memex.dream import triage
from memex.dream.mechanical_pass import DAY
from memex.memory.navigation import topics
from memex.memory.storage import front_matter, notes
from memex.memory.storage.bank_folder import REPORTS
from memex.memory.storage.tree import Tree

KEY = "rem"
"""In a report's front matter, where every machine sees it."""
_NOTES = 16
_FEWEST_NOTES = 4
# A nightly job starts a few seconds earlier or later each time.
_SLACK = DAY / 8


def _is_due(tree: Tree, now: float, every_days: float) -> bool:
    """A week after the last pass or, before the first, after the oldest note."""
    for path in reversed(tree.under(REPORTS)):
        if last := front_matter.split(tree.text(path))[0].get(KEY):
            break
    else:
        last = notes.timestamp(min((note.created for note in tree.live()), default=now))
    return 0 < every_days * DAY <= now - notes.moment(last) + _SLACK


def waiting(tree: Tree, now: float, every_days: float, forced: bool = False) -> triage.Question | None:
    """This week's question, if it is due and not dismissed. Its notes are drawn from each topic in turn."""
    if not forced and not _is_due(tree, now, every_days):
        return None
    week = time.strftime("%G-W%V", time.gmtime(now))
    claims = [note for note in tree.live() if note.kind not in (notes.HUB, notes.LESSON) and not notes.doubt(note)]
    drawn = [
        (turn, notes.fingerprint(week + note.id), note)
        for group in topics.sort(claims).values()
        for turn, note in enumerate(sorted(group, key=lambda note: notes.fingerprint(week + note.id)))
    ]
    chosen = [note for *_, note in sorted(drawn, key=lambda entry: entry[:2])[:_NOTES]]
    asked = triage.ask(triage.REM, chosen, week)
    return asked if len(chosen) >= _FEWEST_NOTES and (forced or asked.id not in triage.dismissed(tree)) else None
