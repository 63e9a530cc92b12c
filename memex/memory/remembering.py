"""Remembering, handing off and forgetting: the `memex_memory` tool and `memex memory`."""

import re
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from memex.caller import Caller
from memex.errors import BadInput, MemexError, NotFound, StorageError
from memex.memory import checkouts, indexing, note_layout, open_questions, session_hooks
from memex.memory.similarity import entry_of
from memex.memory.storage import banks, erasure, note_cache, notes, tombstones, writing
from memex.memory.storage.bank_folder import GENERAL, PROJECT, Bank
from memex.memory.storage.note_cache import NoteCaches
from memex.memory.storage.notes import Note
from memex.memory.worklog import commits, sessions, worktree
from memex.memory.worklog.markers import Marker
from memex.text.budget import clip, plural, utf8

KINDS = (notes.FACT, notes.DECISION, notes.RULE, notes.HANDOFF)
SCOPES = (PROJECT, GENERAL)
MOST_SIMILAR, _SIMILAR_TOKENS = 8, 40


class Remembered(NamedTuple):
    note: Note
    bank: Bank
    is_new: bool
    text: str
    """The reply."""
    replaced: Sequence[str] = ()
    similar: Sequence[Note] = ()


def act(
    caller: Caller,
    action: str,
    *,
    text: str | None = None,
    kind: str | None = None,
    scope: str | None = None,
    id: str | None = None,
    on_start: Callable[[Caller, str], None] | None = None,
) -> str:
    """The `memex_memory` tool. `on_start` is what else a start hook does, which `boot` must do in its place."""
    action = _one_of(action, ("boot", "remember", "handoff", "forget"), "action")
    if action == "boot":
        return _boot(caller, on_start) or "Nothing is remembered for this project yet."
    if action == "forget":
        return forget(caller, id or text or "")
    kind = notes.HANDOFF if action == "handoff" else kind
    return remember(caller, text or "", kind=kind, scope=scope, replaces=id).text


def _boot(caller: Caller, on_start: Callable[[Caller, str], None] | None) -> str:
    """What the start hook does, for a host that has none. Where one has run, its marker stays."""
    marker = _marker(caller)
    if marker and not marker.session.startswith(sessions.UNNAMED):
        return session_hooks.briefing(caller)
    if on_start:
        on_start(caller, "startup")
    return session_hooks.start(caller, "startup")


def remember(
    caller: Caller,
    text: str,
    *,
    kind: str | None = None,
    scope: str | None = None,
    replaces: str | None = None,
    user: str | None = None,
) -> Remembered:
    """Keep a note, in `user`'s bank if one is named. It takes the place, kind and bank of the notes it `replaces`."""
    kind = kind and _one_of(kind, (*KINDS, notes.LESSON), "kind")
    scope = scope and _one_of(scope, SCOPES, "scope")
    cleaned = writing.clean(text, session_hooks.settings(caller).note_bytes)
    visible = [bank for bank in [banks.of_user(user)] if bank.exists] if user else banks.visible(caller.project)
    old = [_to_replace(caller, visible, wanted, kind) for wanted in re.findall(r"[^,\s]+", replaces or "")]
    bank = banks.of_user(user) if user else _bank_for(caller, scope, old)
    note = _in_place_of([note for _, note in old], Note(notes.new_id(), kind or "", cleaned, notes.now()))
    if note.kind == notes.HANDOFF and bank.kind == PROJECT:
        note = _as_handoff(caller, note)
    try:
        with note_cache.all_opened([other for other in visible if other != bank], quick=True) as others:
            note, is_new = writing.remember(bank, note, after=others.latest())
        replaced = [(holder, each.id) for holder, each in old if each.id != note.id]
        for holder, old_id in replaced:
            writing.replace(holder, old_id, note.id)
    except OSError as error:
        reason = f"{error.filename or bank.path}: {error.strerror}"
        raise StorageError(f"The note was not kept ({reason}). Free some space, or set MEMEX_HOME.") from None
    if bank.kind == PROJECT:
        checkouts.remember(bank, caller.project.root)
    ids = [old_id for _, old_id in replaced]
    with note_cache.all_opened(dict.fromkeys([bank, *visible]), quick=True) as known:
        alike = known.subjects.worth_naming(entry_of(note), MOST_SIMILAR) if note.is_claim else []
        similar = [found for each in alike if (found := known.find(each.id))]
    lines = [
        f"{'Kept' if is_new else 'Already kept'} as {note.kind} {note.id} in the {bank.kind} bank."
        + (f" It replaces {', '.join(ids)}, now in the archive." if ids else ""),
        *_masking(text, cleaned),
        *_naming(similar, bank, caller.shell),
    ]
    return Remembered(note, bank, is_new, "\n".join(lines), ids, [each for _, each in similar])


def forget(caller: Caller, wanted: str, *, erase: bool = False, user: str | None = None) -> str:
    """Forget the note whose id, search ref or exact text is `wanted`, in the project's banks or in `user`'s."""
    if not (wanted := utf8(wanted).decode().strip()):
        raise BadInput("Give the id of the note to forget. A search shows it, at the end of the note's origin.")
    visible = [banks.of_user(user)] if user else banks.visible(caller.project)
    chosen = [(bank, id) for bank in visible for id in _ids(bank, wanted)]
    replies = [reply for bank, id in chosen if (reply := _forget(bank, id, erase, user))]
    if not replies:
        search = session_hooks.search_command(caller)
        raise NotFound(f"This project has no note {clip(wanted, 60)!r}. {search} shows each note's id in its origin.")
    keys = {stone.key for bank, id in chosen for stone in tombstones.every(bank) if stone.id == id}
    return "\n".join([*replies, *_copies(visible, keys)])


def _to_replace(caller: Caller, visible: list[Bank], wanted: str, kind: str | None) -> tuple[Bank, Note]:
    """The note with this id or, if that has been replaced since, the one that stands in its place."""
    for bank in visible:
        [note_id, *_] = _ids(bank, utf8(wanted).decode())
        with note_cache.opened(bank, quick=True) as known:
            for note in known.stored(NoteCaches([known]).last_heir(note_id)):
                is_handoff = (kind or note.kind) == notes.HANDOFF
                if not (note.kind == notes.HANDOFF if is_handoff else note.is_claim):
                    raise BadInput(f"{note.id} is a {note.kind}, which this cannot replace. Remember it without an id.")
                return bank, note
    raise NotFound(
        f"There is no note {clip(wanted, 60)!r} to replace, so nothing was kept. "
        f"Find its id with {session_hooks.search_command(caller)}, or remember the text without one."
    )


def _bank_for(caller: Caller, scope: str | None, old: list[tuple[Bank, Note]]) -> Bank:
    if old and all(bank.kind == (scope or old[0][0].kind) for bank, _ in old):
        return old[0][0]
    if scope == GENERAL:
        return banks.general()
    if not caller.project.root.is_dir():
        raise NotFound(f"The folder {caller.project.root} has moved, so nothing was kept. Start again in the new one.")
    return banks.of_project(caller.project)


def _in_place_of(old: list[Note], note: Note) -> Note:
    kind = note.kind or max((each.kind for each in old), key=writing.weight, default=notes.FACT)
    topic = {key: value for each in old for key, value in each.extra.items() if key == notes.TOPIC}
    return note._replace(kind=kind, pinned=any(each.pinned for each in old), extra=topic)


def _as_handoff(caller: Caller, note: Note) -> Note:
    root = caller.project.root
    note = note._replace(branch=worktree.branch(root), commit=commits.head(root), host=caller.platform or "")
    marker = _marker(caller)
    return note._replace(session=sessions.tag(marker.session), since=marker.started) if marker else note


def _naming(similar: list[tuple[Bank, Note]], bank: Bank, shell: bool) -> list[str]:
    how = "--replaces ID" if shell else "that note's id"
    lines = [f"Most like it. If it corrects or repeats one, remember it again with {how}:"] if similar else []
    for holder, note in similar:
        note = note if holder == bank else note._replace(extra={notes.DOUBT: f"{holder.kind} bank"})
        short = note._replace(text=note_layout.shorten(note.text, _SIMILAR_TOKENS))
        lines.append(note_layout.item(short, time.time(), ""))
    return lines


def _masking(text: str, cleaned: str) -> list[str]:
    if (count := cleaned.count("[masked ") - text.count("[masked ")) <= 0:
        return []
    first = cleaned.index("[masked ")
    around = " ".join(cleaned[max(0, first - 60) : first + 60].split())
    return [f"Masked {plural(count, 'secret')}, so the note reads: {around}"]


def _copies(visible: list[Bank], keys: set[str]) -> Iterator[str]:
    """A promoted lesson is in two banks. The other copy is only named, since the user may want to keep it."""
    for bank in visible:
        with note_cache.opened(bank) as known:
            for note in (note for key in keys for note in known.with_key(key)):
                yield f"The {bank.kind} bank still has the same text, as {note.id}."


def _forget(bank: Bank, note_id: str, erase: bool, user: str | None) -> str:
    removed = writing.forget(bank, note_id)
    ids, every = {note_id, *(note.id for note in removed)}, tombstones.every(bank)
    # Notes that were forgotten in one call say the same, and are erased together.
    moments = {stone.forgotten for stone in every if stone.id in ids}
    stones = [stone for stone in every if stone.id in ids or (stone.forgotten and stone.forgotten in moments)]
    if not stones:
        return ""
    indexing.catch_up(indexing.audience(bank), banks.every())
    open_questions.drop_forgotten(bank)
    banks.dashboard_file().unlink(missing_ok=True)  # it quotes notes
    if not erase:
        what = f"Forgot {removed[0].kind} {note_id}" if removed else f"{note_id} was forgotten already"
        whose = f" --user {shlex.quote(user)}" if user else ""
        return f"{what}. `memex memory forget --erase {note_id}{whose}` takes it out of the bank's history too."
    with bank.locked():
        for stone in stones:
            tombstones.save(bank, stone._replace(erased=True))
        erasure.erase(bank, stones, f"Erase {note_id}")
    indexing.after_erasure(bank)
    remark = " The bank's remote and its other clones have it until `memex bank sync` runs on each."
    is_shared = (bank.path / ".git").exists() and bank.git.run("remote")
    return f"Erased {note_id} from the bank and its history.{remark if is_shared else ''}"


def _ids(bank: Bank, wanted: str) -> list[str]:
    with note_cache.opened(bank) as known:
        if known.with_id(wanted):
            return [wanted]
        # An origin ends in "-ID.md" or "#ID".
        last = wanted.removesuffix(".md").replace("#", "-").rpartition("-")[2]
        path = wanted.removeprefix(f"{bank.path}/")
        in_file = known.in_file(path) if "/" in path else []
        found = known.with_key(notes.key_of(wanted)) or known.with_id(last) or in_file
    return [note.id for note in found[:1]] or indexing.ids_at(bank, wanted) or [wanted]


def _marker(caller: Caller) -> Marker | None:
    with suppress(MemexError, OSError):
        return sessions.Sessions(caller.project).current(caller.session)
    return None


def _one_of(value: str, choices: tuple[str, ...], name: str) -> str:
    if (choice := value.strip().lower()) not in choices:
        raise BadInput(f"{clip(value, 40)!r} is no {name} that memory has. Use one of: {', '.join(choices)}.")
    return choice
