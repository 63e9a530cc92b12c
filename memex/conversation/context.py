"""Assembling a context within a budget, and compacting a conversation.

A context is an opening (notes and extracts), the recent messages, and what this turn recalls. The opening changes
only at a compaction and the recall comes last, so a provider's prompt cache holds from one call to the next.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from memex import config
from memex.conversation import cut_points, recall, rendering, timeline, view
from memex.conversation.chat_user import BankNotes, ChatUser
from memex.conversation.message import FRAMING, USER, Message
from memex.conversation.settings import EngineSettings
from memex.conversation.timeline import Timeline
from memex.memory import start_text
from memex.session import faults
from memex.text.budget import estimate_tokens

_RECALL_SHARE, _EXTRACT_SHARE = 0.72, 0.08
_SMALLEST_EXTRACTS = 150
_Texts = dict[int, str]
"""New text for messages too long to fit, by their position."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    """The newest of the host's messages, without those that the engine added."""
    budget: int
    prompt: str = ""
    earlier: int = 0
    """How many more the host has before them."""
    resumed: bool = False
    """The host handed back a context that the engine assembled, as it does between the tool calls of one turn."""
    recalled: str = ""
    """What that context recalled."""


@dataclass(frozen=True)
class Compaction:
    before: int
    after: int
    extracts: str


@dataclass(frozen=True)
class Context:
    start: int
    """The first of the request's messages that is kept."""
    opening: str
    opened_at: float
    recalled: str
    recall_at: int
    """The message that the recall goes before."""
    tokens: int
    abridged: _Texts
    compaction: Compaction | None


@contextmanager
def opened(person: ChatUser) -> Iterator["Conversation"]:
    with timeline.opened(person.user) as line:
        yield Conversation(line, person)


class Conversation:
    def __init__(self, line: Timeline, person: ChatUser) -> None:
        self._timeline, self._person, self._session = line, person, person.thread
        self._notes, self._settings = BankNotes(person), config.load(EngineSettings)
        self._view = self._saved = view.load(line, self._session)

    def begin(self) -> None:
        """A host may open the session before every turn, so only the first time is journalled."""
        if not self._view.is_open:
            self._view = replace(self._view, is_open=True)
            self._save()
            self._person.journal("bootstrap")

    def keep(self, messages: Sequence[Message], *, turn: str = "", heartbeat: bool = False) -> int | None:
        """Store messages that have just been said, and count the new ones. None if `turn` is a repeat."""
        if count := self._timeline.commit(self._session, messages, turn):
            self._person.journal("turn", messages=count, heartbeat=heartbeat or None)
        return count

    def assemble(self, request: Request) -> Context | None:
        """None if it takes more of the host's earlier messages to tell."""
        messages, budget = request.messages, request.budget
        # The prompt is stored only when its turn is committed.
        settled = len(messages) - _ends_with_prompt(request)
        if request.earlier and not self._can_do_without_earlier(request):
            return None
        ids = self._timeline.catch_up(self._session, messages[:settled])
        start = self._find_start(request, ids)
        self._refresh(request)
        prompt, recall_at = _question(request)
        before, compaction = self._size(messages[start:]), None
        # Recall may force a compaction, but only if the budget cannot hold both it and the recent messages.
        wanted = min(self._settings.recall_budget, max(int(budget * _RECALL_SHARE), budget - before))
        recalled = request.recalled or self._recall(prompt, ids[start:], wanted)

        abridged: _Texts = {}
        threshold = budget if request.resumed else int(budget * self._settings.threshold)
        if before > min(threshold, budget - _cost(recalled)):
            earlier_start = start
            start, abridged = self._shrink(request, ids, start, min(threshold, budget - _cost(recalled)))
            if start > earlier_start:
                after = self._size(_with(messages, abridged)[start:])
                compaction = self._compaction("threshold", before, after, start - earlier_start)
        self._save()
        size = self._size(kept := _with(messages, abridged)[start:])
        if compaction or size + _cost(recalled) > budget:
            whole = [id for index, id in enumerate(ids) if index >= start and index not in abridged]
            recalled = self._recall(prompt, whole, min(wanted, budget - size))
        opening = self._view.text if size <= budget else ""
        tokens = _cost(opening) + sum(message.tokens for message in kept) + _cost(recalled)
        return Context(start, opening, self._view.at, recalled, max(recall_at, start), tokens, abridged, compaction)

    def compact(self, budget: int, *, target: int | None = None, force: bool = False) -> Compaction | None:
        """Compact to `target` tokens. Without one, only past the threshold or by `force`. None if nothing was done."""
        rows = self._timeline.in_session(self._session, max(self._id(self._view.cut), self._id(self._view.floor)))
        before = _cost(self._view.text) + sum(row.tokens for row in rows)
        if not force and before <= (budget * self._settings.threshold if target is None else target):
            return None
        room = int(budget * self._settings.threshold) if target is None else target
        budget = budget if target is None else min(budget, target * 2)
        # Forcing a short conversation must shrink it too, so its extracts are sized to it.
        budget = min(budget, before * 2)
        room = min(room, before * 2 // 3 if force else before) - self._opening_room(budget)
        keep = min(int(budget * self._settings.keep), room if target else room * 2 // 3)
        outline = [Message(row.role, "") for row in rows]
        if not (start := cut_points.start_for(outline, [row.tokens for row in rows], keep, room)):
            return None
        self._cut_at(rows[start - 1].id, budget)
        after = _cost(self._view.text) + sum(row.tokens for row in rows[start:])
        if after >= before:
            return None
        # A budget of 0 keeps `_refresh` from enlarging the opening again at the next turn.
        self._view = replace(self._view, budget=0)
        self._save()
        return self._compaction("forced" if force else "requested", before, after, start)

    def reset(self, history: Sequence[Message]) -> None:
        """Begin a new conversation. The old one can still be recalled, with any unfinished turn in `history`."""
        self._timeline.catch_up(self._session, history)
        self._view = view.afresh(self._timeline, self._session)
        self._save()

    def _compaction(self, reason: str, before: int, after: int, messages: int) -> Compaction:
        self._person.journal("compaction", reason=reason, messages=messages, before=before, after=after)
        return Compaction(before, after, self._view.extracts)

    def _can_do_without_earlier(self, request: Request) -> bool:
        if not request.messages or not (first := self._id(request.messages[0].key(self._session))):
            return False
        if first <= self._id(self._view.cut):
            return True
        is_stored = first - self._timeline.first > request.earlier
        return is_stored and sum(message.tokens for message in request.messages) > request.budget

    def _find_start(self, request: Request, ids: Sequence[int]) -> int:
        cut = self._id(self._view.cut)
        start = ids.index(cut) + 1 if cut in ids else next((at for at, id in enumerate(ids) if id > cut), len(ids))
        if not (start or request.resumed or request.earlier):
            # The host has none of what was compacted: it has reset the session, or keeps only so many turns.
            fresh = view.afresh(self._timeline, self._session, ids[0] if ids else None)
            self._view = fresh if cut or not ids else replace(self._view, floor=fresh.floor)
        return next(place for place in cut_points.boundaries(request.messages) if place >= start) if start else 0

    def _refresh(self, request: Request) -> None:
        """Write the opening anew if there is none, the budget has tripled, or a note was forgotten."""
        known = self._view
        has_grown = not request.resumed and 0 < known.budget < request.budget // 3
        is_stale = bool(known.extracts) and known.forgotten != self._notes.forgotten
        if known.notes is None or has_grown or is_stale or start_text.is_outdated(self._person.banks, known.notes):
            if cut := self._id(known.cut):
                self._cut_at(cut, request.budget)
            else:
                at = request.messages[0].at if request.messages else 0.0
                notes = self._notes.opening(request.budget)
                self._view = replace(known, notes=notes, at=at or time.time(), budget=request.budget)

    def _shrink(self, request: Request, ids: list[int], start: int, room: int) -> tuple[int, _Texts]:
        """Compact so that the history takes well under `room`. Gives the new start, and what had to be cut short."""
        messages, budget = request.messages, request.budget
        tail, opening = messages[start:], self._opening_room(budget)
        sizes = [message.tokens for message in tail]
        keep = min(int(budget * self._settings.keep), (room - opening) // 2)
        # The last turn matters more than anything recalled, so it may take the room of that too.
        limit = max(room, int(budget * self._settings.threshold)) - opening
        new = start + cut_points.start_for(tail, sizes, keep, limit)
        abridged: _Texts = {}
        if new == len(messages) and tail:
            most = limit if len(ids) == len(messages) else budget - opening
            new, abridged = self._abridge(messages, ids, start, most)
        if new > start or _cost(self._view.text) > opening:
            if cut := ids[new - 1] if new > start else self._id(self._view.cut):
                self._cut_at(cut, budget)
            else:
                self._view = replace(self._view, notes=self._notes.opening(budget), budget=budget)
        return new, abridged

    def _abridge(self, messages: Sequence[Message], ids: list[int], start: int, room: int) -> tuple[int, _Texts]:
        """Fit the last turn, or else the last call, by cutting its long messages short."""
        places = [place for place in cut_points.boundaries(messages)[:-1] if place >= start]
        last_turn = [place for place in places if messages[place].role == USER][-1:]
        for place in (*last_turn, *places[-1:]):
            if cap := cut_points.cap_for(messages[place:], room):
                long = {at: m for at, m in enumerate(messages) if at >= place and cut_points.capped(m, cap) < m.tokens}
                stored = dict(zip(long, self._timeline.catch_up(self._session, list(long.values())), strict=True))
                refs = {row.id: row.ref for row in self._timeline.get(stored.values())}
                return place, {at: rendering.abridged(long[at].text, refs[stored[at]], cap - FRAMING) for at in long}
        return len(ids), {}

    def _cut_at(self, cut: int, budget: int) -> None:
        (last,) = self._timeline.get([cut])
        floor, room = self._id(self._view.floor), self._extract_room(budget)
        extracts = view.extracts(self._timeline, self._session, floor * (floor < cut), cut, room, self._notes.hides)
        texts = replace(self._view, extracts=extracts, forgotten=self._notes.forgotten)
        self._view = replace(texts, cut=last.key, notes=self._notes.opening(budget), at=last.at, budget=budget)

    def _recall(self, prompt: str, before: Sequence[int], budget: int) -> str:
        if not prompt.strip() or (budget := budget - FRAMING - 1) <= 0:
            return ""
        notes = ""
        with faults.contained("recall of notes"):
            notes = self._notes.related(prompt, self._view.notes or "", budget // 4)
        found = recall.find(self._timeline, prompt, self._session, before=set(before))
        messages = recall.as_block(found, budget - estimate_tokens(notes), self._notes.hides)
        return rendering.merged(rendering.RECALL, notes, messages)

    def _extract_room(self, budget: int) -> int:
        share = max(int(budget * _EXTRACT_SHARE), min(_SMALLEST_EXTRACTS, budget // 5))
        return min(self._settings.extract_budget, share)

    def _opening_room(self, budget: int) -> int:
        notes = estimate_tokens(self._notes.opening(budget))
        return self._extract_room(budget) + notes + FRAMING + 1

    def _size(self, messages: Sequence[Message]) -> int:
        return _cost(self._view.text) + sum(message.tokens for message in messages)

    def _id(self, key: str) -> int:
        return self._timeline.ids([key]).get(key, 0) if key else 0

    def _save(self) -> None:
        if self._view != self._saved:
            view.save(self._timeline, self._session, self._view)
            self._saved = self._view


def _cost(text: str) -> int:
    return estimate_tokens(text) + FRAMING if text else 0


def _with(messages: Sequence[Message], texts: _Texts) -> list[Message]:
    return [replace(each, text=texts[at], unseen=0) if at in texts else each for at, each in enumerate(messages)]


def _ends_with_prompt(request: Request) -> bool:
    last = request.messages[-1] if request.messages else None
    return last is not None and last.role == USER and request.prompt.strip() in ("", last.text.strip())


def _question(request: Request) -> tuple[str, int]:
    """What this turn asks, and where it stands among the messages."""
    messages = request.messages
    if request.prompt.strip() and not _ends_with_prompt(request):
        return request.prompt, len(messages)
    asked = [place for place in cut_points.boundaries(messages)[:-1] if messages[place].role == USER]
    return (messages[asked[-1]].text, asked[-1]) if asked else ("", len(messages))
