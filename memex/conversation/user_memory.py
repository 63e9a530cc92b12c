"""Searching and reading one user's memory. Nothing here reaches another user's."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memex import config, hosts, index
from memex.conversation import recall, rendering, timeline
from memex.conversation.chat_user import BankNotes, ChatUser
from memex.conversation.weights import HALF_LIFE, WEIGHTS
from memex.errors import BadInput, MemexError, NotFound
from memex.lookup import read as reading
from memex.memory import finding, indexing
from memex.memory.storage import banks, leaks, note_cache, notes
from memex.stats import counting
from memex.store import refs, runs
from memex.text.budget import clip, plural, size

MESSAGES, NOTES, OUTPUT = "message", "note", "output"
SESSION, USER, GLOBAL = "session", "user", "global"
SCOPES = (SESSION, USER, GLOBAL)
_MOST_QUERIES, _MOST_HITS, _MOST_AROUND = 20, 200, 50


class Hit(NamedTuple):
    ref: str
    kind: str
    scope: str
    label: str
    """Who said it, or the note's kind and id."""
    at: float
    snippet: str
    lines: int
    score: float
    """From 0 to 1: how well the text matches, how recent it is, and how near its scope."""


def search(
    person: ChatUser,
    query: str,
    *,
    limit: int | None = None,
    scopes: Sequence[str] = SCOPES,
    kinds: Sequence[str] = (MESSAGES, NOTES, OUTPUT),
    meaning: bool = True,
) -> list[Hit]:
    """Best first."""
    count = max(1, min(limit or config.load(index.SearchSettings).limit, _MOST_HITS))
    hits = [*(_messages(person, query, count, scopes, meaning) if MESSAGES in kinds else ())]
    hits += _documents(person, query, count, scopes, kinds)
    return sorted(hits, key=lambda hit: -hit.score)[:count]


def answer(person: ChatUser, queries: Sequence[str] = (), scope: str = "", limit: int | None = None) -> str:
    """The reply of `memex_search`, in which the queries share one budget."""
    asked = list(dict.fromkeys(filter(None, map(str.strip, queries))))
    if not 0 < len(asked) <= _MOST_QUERIES:
        raise BadInput(f"Give from 1 to {_MOST_QUERIES} queries: each a question or a few words.")
    scopes = {SESSION: (SESSION,), USER: (SESSION, USER), GLOBAL: (GLOBAL,)}.get(scope, SCOPES)
    share, blocks = (config.load(index.SearchSettings).budget - 60) // len(asked), []
    for query in asked:
        lines = [f"## {clip(query, 60)}"] * (len(asked) > 1)
        hits = search(person, query, limit=limit, scopes=scopes)
        for rank, hit in enumerate(hits):
            line = f"[{hit.ref}] {rendering.day(hit.at)}, {hit.label}, {hit.scope}\n{hit.snippet}"
            if rank and size("\n".join([*lines, line])) > share - 40:
                lines.append(f"{plural(len(hits) - rank, 'more hit')} did not fit.")
                break
            lines.append(line)
        blocks.append(clip("\n".join(lines if hits else [f'No match for "{clip(query, 100)}".']), share - 2))
    text = "\n\n".join([*blocks, "memex_read gives a ref whole."])
    counting.note_own_text(person, size(text))
    return text


def may_see(person: ChatUser, ref: str) -> bool:
    try:
        whole, _ = refs.parse(ref)
        if not whole.startswith(refs.DOCUMENT):
            return runs.load(whole).project == person.project.id
    except MemexError:
        return False
    projects = (person.project.id, timeline.project_of(person.user), index.GENERAL)
    return index.has_documents(index.Scope(projects=projects, refs=(whole,)))


def read(person: ChatUser, ref: str = "", around: int = 0, **selection: Any) -> str:
    """A page of `ref`; with `around`, a message among that many of its neighbours."""
    whole, _ = refs.parse(ref)
    # Someone else's ref gets the same answer as one that never existed.
    if not may_see(person, ref) and not refs.is_retired(whole):
        raise NotFound(f"Nothing is stored under the ref {whole}. Check it against the reply that gave it.")
    limit = hosts.get("openclaw").reply_cap
    text = _among_neighbours(person, whole, min(around, _MOST_AROUND), limit) if around > 0 else ""
    text = text or reading.read(person, ref, budget=limit, **selection)
    counting.note_read(person, ref, size(text))
    return text


def status(person: ChatUser) -> dict[str, Any]:
    with timeline.opened(person.user) as line:
        messages = line.newest_id() - line.first
    counted = 0
    for bank in person.banks:
        with note_cache.opened(bank) as known:
            counted += sum(known.counts().values())
    return {"user": person.user, "messages": messages, "notes": counted, "banks": [b.name for b in person.banks]}


def export(person: ChatUser, withheld: Callable[[str], object]) -> Iterator[dict[str, object]]:
    """The user's notes, then their messages, with secrets masked. One with a deny-listed word is withheld."""
    yield from finding.export([bank for bank in person.banks if bank == person.bank], withheld)
    words = leaks.deny_list(banks.every())
    with timeline.opened(person.user) as line:
        for start in range(line.first + 1, line.newest_id() + 1, 1000):
            for row in line.get(range(start, start + 1000)):
                if leaks.denied(row.text, words):
                    withheld(row.ref)
                    continue
                head = {"id": row.ref, "kind": MESSAGES, "session": row.session}
                yield head | {"role": row.role, "text": row.text, "created": notes.timestamp(row.at)}


def _score(text: float, at: float, scope: str) -> float:
    recent = math.exp2(min(0.0, at - time.time()) / HALF_LIFE)
    near = {SESSION: WEIGHTS.hit_session, USER: WEIGHTS.hit_user, GLOBAL: 0.0}[scope]
    return round(WEIGHTS.hit_text * text + WEIGHTS.hit_recent * recent + near, 4)


def _messages(person: ChatUser, query: str, count: int, scopes: Sequence[str], meaning: bool) -> Iterator[Hit]:
    with timeline.opened(person.user) as line:
        found = recall.find(line, query, person.thread, meaning=meaning)
        # A search may name only the session's key: then its newest conversation is meant.
        current = person.thread if person.session else line.newest_session(person.thread)
    matches = [match for match in found.matches if match.terms or match.message.id in found.meanings]
    best = max((max(m.coverage, found.meanings.get(m.message.id, 0.0) / 2) for m in matches), default=0.0)
    hides, shown = BankNotes(person).hides, 0
    for match in matches:
        row = match.message
        scope = SESSION if row.session == current else USER
        if shown < 2 * count and scope in scopes and not hides(row):
            # The best match scores by how much of the query was found, and the others keep their order below it.
            text = math.sqrt(best) * math.exp((match.score - matches[0].score) / 8)
            label, lines = f"{row.role} {row.speaker}".strip(), row.text.count("\n") + 1
            yield Hit(row.ref, MESSAGES, scope, label, row.at, found.shown(row), lines, _score(text, row.at, scope))
            shown += 1


def _documents(person: ChatUser, query: str, count: int, scopes: Sequence[str], kinds: Sequence[str]) -> Iterator[Hit]:
    projects = [person.project.id] * (USER in scopes) + [index.GENERAL] * (GLOBAL in scopes)
    wanted = [index.NOTE, index.CORPUS] * (NOTES in kinds) + [index.RUN] * (OUTPUT in kinds)
    if not (projects and wanted and query.strip()):
        return
    with index.unless_busy():
        for audience in (person.project.id, index.GENERAL):
            # A bank that cannot be read is passed over; `memex memory status` names it.
            with suppress(MemexError, OSError):
                indexing.catch_up(audience, person.banks)
        if OUTPUT in kinds:
            largest = config.load(index.SearchSettings).max_run_bytes
            index.index_runs(person.project.id, largest, effort=2 * largest)
    hits = index.search(query, index.Scope(projects=tuple(projects), kinds=tuple(wanted)), count)
    hits = finding.with_newer(person.banks, hits, count)
    indexing.count_as_used(hit.document for hit in hits[:1])
    best = max([0.25, *(hit.coverage for hit in hits)])
    ceiling, top_score = 1.0, max((hit.score for hit in hits), default=0.0) or 1.0
    for hit in hits:
        document, meta = hit.document, hit.document.meta
        scope, at = GLOBAL if document.project == index.GENERAL else USER, meta.get("created", document.updated)
        label = f"{meta['kind']} {meta['id']}" if document.kind == index.NOTE else clip(document.origin, 80)
        score = _score(math.sqrt(best) * hit.score / top_score, at, scope)
        if document.kind == index.NOTE:  # a correction stays ahead of the note that it corrects
            score = ceiling = min(score, ceiling)
        kind = OUTPUT if document.kind == index.RUN else NOTES
        yield Hit(hit.ref, kind, scope, label, at, hit.snippet, hit.last_line - hit.first_line + 1, score)


def _among_neighbours(person: ChatUser, ref: str, around: int, limit: int) -> str:
    with timeline.opened(person.user) as line:
        if not (found := line.with_refs([ref])):
            return ""
        rows = line.in_session(found[0].session, 0, found[0].id, newest=around + 1)
        rows += line.select("session = ? AND id > ? ORDER BY id LIMIT ?", found[0].session, found[0].id, around)
    share, hides = limit // len(rows) - 120, BankNotes(person).hides
    texts = {row: rendering.FORGOTTEN if row.ref != ref and hides(row) else clip(row.text, share) for row in rows}
    return "\n".join(rendering.Line(row, text).render() for row, text in texts.items()) + "\n"
