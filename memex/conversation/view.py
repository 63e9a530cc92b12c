"""How much of a session has been compacted, and the text that stands in its place until the next compaction."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass

from memex.conversation import rendering, salience
from memex.conversation.message import ASSISTANT, TOOL, USER, Stored
from memex.conversation.timeline import Timeline
from memex.text.budget import estimate_tokens, plural

_EXTRACT_TOKENS = 60
_SALIENT, _LAST, _LONGEST_TURN = 200, 12, 2000


@dataclass(frozen=True)
class View:
    """Messages are named by key, since a rebuild may number them anew."""

    floor: str = ""
    """The last message before this conversation began: a reset keeps the session."""
    cut: str = ""
    """The last message that was compacted."""
    extracts: str = ""
    forgotten: str = ""
    """`BankNotes.forgotten` when the extracts were made."""
    notes: str | None = None
    """What the banks said when the conversation began or was last compacted."""
    at: float = 0.0
    budget: int = 0
    """The budget that the texts were sized for."""
    is_open: bool = False

    @property
    def text(self) -> str:
        return rendering.merged(rendering.HISTORY, self.notes or "", self.extracts)


def load(timeline: Timeline, session: str) -> View:
    select = "SELECT state FROM views WHERE user = ? AND session = ?"
    found = timeline.connection.execute(select, (timeline.number, session)).fetchone()
    state = json.loads(found[0]) if found else {}
    return View(**{name: state[name] for name in View.__dataclass_fields__ if name in state})


def save(timeline: Timeline, session: str, view: View) -> None:
    state = json.dumps(asdict(view))
    timeline.connection.execute("REPLACE INTO views VALUES (?, ?, ?)", (timeline.number, session, state))


def afresh(timeline: Timeline, session: str, before: int | None = None) -> View:
    """The view of a conversation that begins at the message `before`, or with the next one."""
    last = timeline.in_session(session, 0, before and before - 1, newest=1)
    return View(floor=last[0].key if last else "")


def extracts(
    timeline: Timeline, session: str, floor: int, cut: int, budget: int, is_hidden: Callable[[Stored], bool]
) -> str:
    """What stands for the messages after `floor` up to `cut`: the first, the last and the most salient."""
    span, inside = (session, max(floor, timeline.first), cut), "session = ? AND id > ? AND id <= ?"
    (count,) = timeline.connection.execute(f"SELECT count(*) FROM messages WHERE {inside}", span).fetchone()
    opening = (
        f"Extracts of {plural(count, 'earlier message')} (U user, A assistant). "
        "memex_read gives a [ref] whole; memex_search finds the rest."
    )
    first = timeline.select(f"{inside} AND NOT quiet ORDER BY id LIMIT 1", *span)
    last = timeline.select(f"{inside} AND NOT quiet ORDER BY id DESC LIMIT {_LAST}", *span)
    best = f"SELECT id FROM messages WHERE {inside} AND NOT quiet ORDER BY salience DESC LIMIT {_SALIENT}"
    salient = sorted(timeline.select(f"id IN ({best})", *span), key=lambda row: -row.salience - (row.role == USER))
    spoken = [row for row in last if row.role != TOOL]
    block = rendering.Block(rendering.HISTORY, opening, budget)
    for row in _open_requests(timeline, *span):
        if is_hidden(row):
            # The rest of the request may still be to do, so the agent gets its ref.
            block.add(rendering.Line(row, rendering.FORGOTTEN))
        elif (room := int(block.room * 0.8)) > _EXTRACT_TOKENS:
            is_whole = estimate_tokens(row.text) <= room
            block.add(rendering.Line(row, row.text if is_whole else rendering.abridged(row.text, row.ref, room - 20)))
    for row in (*first, *spoken[:2], *salient[:8], *spoken[2:], *salient[8:], *last):
        if row.text.strip() and block.room > 8:
            block.add(rendering.Line(row, _gist(row)), unless=is_hidden)
    return block.render()


def _open_requests(timeline: Timeline, session: str, floor: int, cut: int) -> list[Stored]:
    """What the user asked since the last finished turn before `cut`. The agent is still working from these words."""
    said = "SELECT id, role FROM messages WHERE session = ? AND id > ? AND id <= ? AND text != '' ORDER BY id"
    following = next(timeline.connection.execute(f"{said} LIMIT 1", (session, cut, timeline.last)), (0, USER))[1]
    asked = []
    for id, role in timeline.connection.execute(f"{said} DESC LIMIT {_LONGEST_TURN}", (session, floor, cut)):
        if role == ASSISTANT and following == USER:
            break
        asked += [id] * (role == USER)
        following = role
    return [row for row in timeline.get(asked[-_LAST:]) if not row.quiet]


def _gist(row: Stored) -> str:
    """A short message whole; of a long one, the first sentence and the most salient of the others."""
    if estimate_tokens(row.text) <= _EXTRACT_TOKENS:
        return row.text
    first, *others = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", row.text.strip()[:8000])
    telling = max(others, key=lambda text: salience.salience(row.role, text, len(salience.subjects(text))), default="")
    start = rendering.head(first, _EXTRACT_TOKENS // 2 if telling else _EXTRACT_TOKENS)
    return f"{start} … {rendering.head(telling, _EXTRACT_TOKENS - estimate_tokens(start))}"
