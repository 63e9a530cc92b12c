"""Laying notes out for the agent, within a budget of tokens. No I/O."""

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
    is_long: bool = False
    """Its notes are shortened to fit the room, and not left out."""
    kind: str = FACT
    """A note of another kind says which."""


class Briefing(NamedTuple):
    opening: str
    more: str
    """Says how to reach what is left out."""
    budget: int
    branch: str
    now: float

    def render(self, parts: Sequence[Part], left_out: int = 0) -> str:
        """The parts in at most `budget` tokens, or nothing.

        A part is cut at its end, so a note is never shown without those that stand before it.
        """
        first = {note.key: note for part in reversed(parts) for note in reversed(part.notes)}
        parts = [part._replace(notes=[note for note in part.notes if first[note.key] is note]) for part in parts]
        sections = [self._fill(part, int(self._room() * part.share)) for part in parts]
        # The parts with no share were chosen to fit what `room_left` gave, so they are served first.
        for number, part in sorted(enumerate(parts), key=lambda numbered: bool(numbered[1].share)):
            if part.is_long or len(sections[number]) <= len(part.notes):
                others = sum(_cost(lines) for lines in sections if lines is not sections[number])
                sections[number] = self._fill(part, self._room() - others)
        if not (shown := [lines for lines in sections if lines]):
            return ""
        left_out += len(first) - sum(len(lines) - 1 for lines in shown)
        return self._framed(map("\n".join, shown), left_out)

    def room_left(self, parts: Sequence[Part]) -> int:
        """The tokens for the items of two more parts, once these have had their shares."""
        taken = sum(_cost(self._fill(part, int(self._room() * part.share))) for part in parts)
        return self._room() - taken - 2 * _SMALLEST_ITEM

    def cost_of(self, note: Note) -> int:
        return estimate_tokens(item(note, self.now, "", kind="")) + 1

    def _fill(self, part: Part, room: int) -> list[str]:
        lines = [f"## {part.title}"]
        room -= _cost(lines) + 1
        for number, note in enumerate(part.notes):
            # Long notes share the room, so that one does not hide the one beside it.
            excerpt = max(_SMALLEST_EXCERPT, room // (len(part.notes) - number) - 1)
            line = item(note, self.now, self.branch, excerpt if part.is_long else _ITEM_TOKENS, part.kind)
            if (cost := estimate_tokens(line) + 1) <= room:
                lines.append(line)
                room -= cost
            elif note.is_claim:
                break
        return lines if len(lines) > 1 else []

    def _room(self) -> int:
        return self.budget - estimate_tokens(self._framed([], 99_999))

    def _framed(self, sections: Iterable[str], left_out: int) -> str:
        closing = f"At least {plural(left_out, 'more note')} did not fit. {self.more}" if left_out else self.more
        return injected.wrap("\n\n".join([self.opening, *sections, closing]).rstrip())


def item(note: Note, now: float, branch: str, tokens: int = _ITEM_TOKENS, kind: str = FACT) -> str:
    """One note as a list item, with its age and its id."""
    facts = [age(now - note.said), note.id]
    if note.branch and note.branch != branch and note.kind in (notes.HANDOFF, notes.LOG):
        facts.insert(0, f"on {note.branch}")
    if note.is_claim and note.kind != kind:
        facts.insert(0, note.kind)
    if doubt := notes.doubt(note):
        facts.insert(0, doubt)
    label = "" if note.is_generated else f" [{', '.join(facts)}]"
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


def _cost(lines: list[str]) -> int:
    return estimate_tokens("\n".join(lines)) + 1 if lines else 0
