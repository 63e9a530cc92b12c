"""A dream's report. It compares the bank before and after, so it covers the agent's changes too."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from memex.dream import lessons
from memex.memory.navigation import audit, hubs
from memex.memory.storage import notes, pages
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree
from memex.text.budget import plural

TITLES = {
    "captured": "New notes",
    "filed": "Filed from the inbox",
    "merged": "Merged into a note that says the same",
    "superseded": "Superseded",
    "reworded": "Reworded, or a link mended",
    "contradicted": "Contradicted by a later note",
    "stale": "Naming something that the repository no longer has",
    "archived": "Moved to the archive",
    "revived": "Back from the archive",
    "moved out of L0": "Moved out of L0 to keep its budget",
    "linked": "Linked to notes that are used with them",
}
_MOST_LINES = 200

Events = Mapping[str, Sequence[str]]


def events(before: Tree, after: Tree) -> Events:
    earlier = {note.id: note for note in before.notes()}
    found = defaultdict(list)
    for note in {note.id: note for note in after.notes()}.values():
        if not note.is_generated and notes.EARLIER_WORDING_OF not in note.extra:
            for event, remark in _events_of(earlier.get(note.id), note):
                found[event].append(hubs.mention(note, remark))
    return {event: found[event] for event in TITLES if event in found}


def summary(happened: Events) -> str:
    return ", ".join(f"{len(lines):,} {event}" for event, lines in happened.items())


def render(now: float, after: Tree, happened: Events, remarks: Sequence[str], *, had_rem: bool) -> str:
    checked = audit.inspect(after)
    lines = [
        *_head(now, {lessons.KEY: notes.timestamp(now)} if had_rem else {}),
        f"{(summary(happened) or 'No note changed').capitalize().replace('l0', 'L0')}.",
        "",
        f"- The audit and the confidentiality gate passed. L0 has {checked.l0_tokens:,} of {checked.l0_budget:,} "
        f"tokens, and the bank {plural(len(after.live()), 'live note')}.",
        *(f"- {remark}" for remark in remarks),
        "- `memex dream undo` takes this dream back.",
    ]
    for event, listed in happened.items():
        lines += ["", f"## {TITLES[event]}", "", *_capped(listed, "the commit has them all")]
    return "\n".join([*lines, ""])


def render_refusal(now: float, problems: Sequence[str]) -> str:
    reasons = _capped([f"`{problem}`" for problem in problems], "put these right first")
    return "\n".join([*_head(now, {}), "Rolled back: the bank is as it was.", "", *reasons, ""])


def _head(now: float, more: Mapping[str, str]) -> list[str]:
    fields = [f"{key}: {value}" for key, value in {"version": "1", "dreamed": notes.timestamp(now), **more}.items()]
    return ["---", *fields, "---", "", f"# Dream of {time.strftime('%Y-%m-%d, %H:%M UTC', time.gmtime(now))}", ""]


def _capped(items: Sequence[str], advice: str) -> list[str]:
    rest = [f"- and {len(items) - _MOST_LINES:,} more: {advice}"] if len(items) > _MOST_LINES else []
    return [*(f"- {item}" for item in items[:_MOST_LINES]), *rest]


def _events_of(old: Note | None, new: Note) -> Iterator[tuple[str, str]]:
    def gained(key: str) -> str:
        return notes.field(new, key) if old is None or notes.field(old, key) != notes.field(new, key) else ""

    if old is None:
        yield "captured", notes.field(new, notes.SOURCE)
    elif old.text != new.text:
        yield "reworded", ""
    if new.archived and not (old and old.archived):
        if heir := notes.field(new, notes.MERGED_INTO):
            yield "merged", f"into {heir}"
        elif heir := notes.field(new, notes.SUPERSEDED_BY):
            yield "superseded", f"by {heir}"
        else:
            yield "archived", notes.field(new, notes.ARCHIVED)
    elif old and old.path != new.path and not new.archived:
        yield "moved out of L0" if old.path in pages.KINDS else "revived" if old.archived else "filed", ""
    for event, key, word in (
        ("contradicted", notes.CONTRADICTED_BY, "by"),
        ("stale", notes.STALE, "missing:"),
        ("linked", notes.RELATED, "with"),
    ):
        if not new.archived and (value := gained(key)):
            yield event, f"{word} {value}"
