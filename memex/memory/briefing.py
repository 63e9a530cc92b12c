"""What a conversation starts with: choosing among notes and laying them out within a budget. No I/O."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memex.memory.storage import notes
from memex.memory.storage.notes import FACT, Note
from memex.search.dates import age
from memex.text import injected
from memex.text.budget import estimate_tokens, plural

OPENING = "Notes that memex kept from earlier sessions; they may be out of date."
_ITEM_TOKENS = 150
_SMALLEST_ITEM = 12
_SMALLEST_EXCERPT = 30
_MOST_CHARACTERS_IN_A_TOKEN = 4
_INERT = str.maketrans("[]<>", "()‹›", "`")


class Part(NamedTuple):
    title: str
    notes: Sequence[Note]
    share: float
    """How much of the budget is its own. What other parts leave is given out afterwards, in order."""
    is_story: bool = False
    """Its notes may be long, and a beginning is better than nothing."""
    kind: str = FACT
    """A note of another kind says which."""


def render(
    opening: str, parts: Sequence[Part], budget: int, now: float, *, branch: str, more: str, left_out: int = 0
) -> str:
    """The parts in at most `budget` tokens, or nothing. `more` says how to reach what is left out.

    A part is cut at its end, so a note is never shown without those that stand before it.
    """
    parts = _without_repeats(parts)
    room = _room(opening, budget, more)
    sections = [_fill(part, int(room * part.share), now, branch) for part in parts]
    # The parts with no share were chosen to fit what `room_left` gave, so they are served first.
    for number, part in sorted(enumerate(parts), key=lambda numbered: bool(numbered[1].share)):
        if part.is_story or len(sections[number]) <= len(part.notes):
            others = sum(_cost(lines) for lines in sections if lines is not sections[number])
            sections[number] = _fill(part, room - others, now, branch)
    if not (shown := [lines for lines in sections if lines]):
        return ""
    left_out += sum(len(part.notes) for part in parts) - sum(len(lines) - 1 for lines in shown)
    return injected.wrap("\n\n".join([opening, *map("\n".join, shown), _closing(left_out, more)]).rstrip())


def room_left(opening: str, parts: Sequence[Part], budget: int, now: float, *, branch: str, more: str) -> int:
    """The tokens for the items of two more parts, once these have had their shares."""
    room = _room(opening, budget, more)
    return room - sum(_cost(_fill(part, int(room * part.share), now, branch)) for part in parts) - 2 * _SMALLEST_ITEM


def cost_of(note: Note, now: float) -> int:
    return estimate_tokens(item(note, now, "", kind="")) + 1


def item(note: Note, now: float, branch: str, tokens: int = _ITEM_TOKENS, kind: str = FACT) -> str:
    """One note as a list item, with its age and its id."""
    facts = [age(now - note.said), note.id]
    if note.branch and note.branch != branch and note.kind in (notes.HANDOFF, notes.LOG):
        facts.insert(0, f"on {note.branch}")
    if note.is_claim and note.kind != kind:
        facts.insert(0, note.kind)
    if doubt := notes.doubt(note):
        facts.insert(0, doubt)
    label = "" if note.id.startswith(notes.HUB_ROUTE) else f" [{', '.join(facts)}]"
    start = note.text[: 2 * tokens * _MOST_CHARACTERS_IN_A_TOKEN]
    text = injected.defuse("\n  ".join(line for line in start.split("\n") if line.strip()))
    if start != note.text or estimate_tokens(f"- {text}{label}") > tokens:
        label = f" (the rest is in {note.path}){label}"
        text = shorten(text, tokens - estimate_tokens(f"- {label}"))
    return f"- {text}{label}"


def title(note: Note, tokens: int = 24) -> str:
    """The start of a note on one line, with nothing in it that Markdown would take for a link, a tag or code."""
    first = note.text[:600].lstrip("# ").partition("\n\n")[0]
    return shorten(" ".join(first.translate(_INERT).split()), tokens)


def unlabel(text: str) -> str:
    """The note's own text, if `text` is an item that was copied from a briefing."""
    found = re.fullmatch(r"(?s)(?:- )?(.*) \[[^\[\]\n]*(?:ago|just now), [\w.-]+\]", text)
    return found[1] if found else text


def ids_in(text: str) -> list[str]:
    """The ids of the notes that a briefing shows."""
    return re.findall(r"(?m)(?:ago|just now), ([\w.-]+)\]$", text)


def shorten(text: str, tokens: int) -> str:
    """The start of `text` in at most `tokens`, ended at a line, a sentence or a word where one is near."""
    if estimate_tokens(text) <= tokens:
        return text
    start = text[: max(0, tokens) * _MOST_CHARACTERS_IN_A_TOKEN]
    while start and (excess := estimate_tokens(f"{start} …") - tokens) > 0:
        start = start[:-excess]
    for boundary in ("\n", ". ", "。", " "):
        if (end := start.rfind(boundary)) > len(start) * 0.7:
            return f"{start[: end + 1].rstrip()} …"
    return f"{start} …"


def _without_repeats(parts: Iterable[Part]) -> list[Part]:
    seen: set[str] = set()
    result = []
    for part in parts:
        fresh = []
        for note in part.notes:
            if (key := note.key) not in seen:
                fresh.append(note)
            seen.add(key)
        result.append(part._replace(notes=fresh))
    return result


def _fill(part: Part, room: int, now: float, branch: str) -> list[str]:
    lines = [f"## {part.title}"]
    room -= _cost(lines) + 1
    for number, note in enumerate(part.notes):
        if room < _SMALLEST_ITEM and not note.is_claim:
            break
        # Stories share the room, so that a long one does not hide the one beside it.
        excerpt = max(_SMALLEST_EXCERPT, room // (len(part.notes) - number) - 1)
        line = item(note, now, branch, excerpt if part.is_story else _ITEM_TOKENS, part.kind)
        if (cost := estimate_tokens(line) + 1) <= room:
            lines.append(line)
            room -= cost
        elif note.is_claim:
            break
    return lines if len(lines) > 1 else []


def _room(opening: str, budget: int, more: str) -> int:
    return budget - estimate_tokens(injected.wrap(f"{opening}\n\n{_closing(99_999, more)}"))


def _cost(lines: list[str]) -> int:
    return estimate_tokens("\n".join(lines)) + 1 if lines else 0


def _closing(left_out: int, more: str) -> str:
    return f"At least {plural(left_out, 'more note')} did not fit. {more}" if left_out else more
