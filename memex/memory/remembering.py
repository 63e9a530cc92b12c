"""Remembering, handing off and forgetting: the `memex_memory` tool and `memex memory`."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memex.caller import Caller
from memex.errors import BadInput, MemexError, NotFound, StorageError
from memex.memory import checkouts, continuity, dream_health, indexing
from memex.memory.storage import banks, catalog, erasure, forgotten, notes, writing
from memex.memory.storage.bank import GENERAL, PROJECT, Bank
from memex.memory.storage.notes import Note
from memex.memory.worklog import sessions, worktree
from memex.memory.worklog.markers import Marker
from memex.text.budget import clip, utf8

OnStart = Callable[[Caller, str], None]
"""What else a start hook does, such as the gates' look at the working tree."""
KINDS = (notes.FACT, notes.DECISION, notes.RULE, notes.HANDOFF)
SCOPES = (PROJECT, GENERAL)


class Remembered(NamedTuple):
    note: Note
    bank: Bank
    is_new: bool
    text: str
    """The reply."""


def act(
    caller: Caller,
    action: str,
    *,
    text: str | None = None,
    kind: str | None = None,
    scope: str | None = None,
    id: str | None = None,
    on_start: OnStart | None = None,
) -> str:
    action = _one_of(action, ("boot", "remember", "handoff", "forget"), "action")
    if action == "boot":
        return boot(caller, on_start) or "Nothing is remembered for this project yet."
    if action == "forget":
        return forget(caller, id or text or "")
    return remember(caller, text or "", kind=notes.HANDOFF if action == "handoff" else kind, scope=scope).text


def boot(caller: Caller, on_start: OnStart | None = None) -> str:
    """What the start hook does, for a host that has none. Where one has run, its marker stays."""
    marker = _marker(caller)
    if marker and not sessions.is_unnamed(marker.session):
        return continuity.briefing(caller)
    if on_start:
        on_start(caller, "startup")
    return continuity.start(caller, "startup")


def remember(caller: Caller, text: str, *, kind: str | None = None, scope: str | None = None) -> Remembered:
    kind = _one_of(kind or notes.FACT, (*KINDS, notes.LESSON), "kind")
    is_general = _one_of(scope or PROJECT, SCOPES, "scope") == GENERAL
    bank = banks.general() if is_general else banks.of_project(caller.project)
    cleaned = writing.clean(text, continuity.settings(caller).note_bytes)
    note = Note(notes.new_id(), kind, cleaned, notes.now())
    if kind == notes.HANDOFF and not is_general:
        note = note._replace(branch=worktree.branch(caller.project.root), host=caller.platform or "")
        if marker := _marker(caller):
            note = note._replace(session=sessions.tag(marker.session), since=marker.started)
    try:
        note, is_new = writing.remember(bank, note)
    except OSError as error:
        reason = f"{error.filename or bank.path}: {error.strerror}"
        raise StorageError(f"The note was not kept ({reason}). Free some space, or set MEMEX_HOME.") from None
    if not is_general:
        checkouts.remember(bank, caller.project.root)
    reply = f"{'Kept' if is_new else 'Already kept'} as {note.kind} {note.id} in the {bank.kind} bank."
    if cleaned.count("[masked ") > text.count("[masked "):
        reply += " A secret in it was masked."
    return Remembered(note, bank, is_new, reply)


def forget(caller: Caller, wanted: str, *, erase: bool = False, user: str | None = None) -> str:
    """Forget the note whose id, search ref or exact text is `wanted`, in the project's banks or in `user`'s."""
    if not (wanted := utf8(wanted).decode().strip()):
        raise BadInput("Give the id of the note to forget. A search shows it, at the end of the note's origin.")
    visible = [banks.of_user(user)] if user else banks.visible(caller.project)
    chosen = [(bank, id) for bank in visible for id in _ids(bank, wanted)]
    replies = [reply for bank, id in chosen if (reply := _forget(bank, id, erase, user))]
    if not replies:
        search = "`memex memory search`" if caller.shell else "memex_search"
        raise NotFound(f"This project has no note {clip(wanted, 60)!r}. {search} shows each note's id in its origin.")
    keys = {stone.key for bank, id in chosen for stone in forgotten.every(bank) if stone.id == id}
    return "\n".join([*replies, *_copies(visible, keys)])


def _copies(visible: list[Bank], keys: set[str]) -> Iterator[str]:
    """A lesson that was promoted is in two banks, and one may want to keep the other."""
    for bank in visible:
        with catalog.opened(bank) as known:
            for note in (note for key in keys for note in known.with_key(key)):
                yield f"The {bank.kind} bank still has the same text, as {note.id}."


def _forget(bank: Bank, note_id: str, erase: bool, user: str | None) -> str:
    removed = writing.forget(bank, note_id)
    ids, every = {note_id, *(note.id for note in removed)}, forgotten.every(bank)
    # Notes that were forgotten in one call say the same, and are erased together.
    moments = {stone.forgotten for stone in every if stone.id in ids}
    if not (
        stones := [stone for stone in every if stone.id in ids or (stone.forgotten and stone.forgotten in moments)]
    ):
        return ""
    indexing.catch_up(indexing.audience(bank), banks.every())
    if not erase:
        what = f"Forgot {removed[0].kind} {note_id}" if removed else f"{note_id} was forgotten already"
        whose = f" --user {shlex.quote(user)}" if user else ""
        return f"{what}. `memex memory forget --erase {note_id}{whose}` takes it out of the bank's history too."
    with bank.locked():
        for stone in stones:
            forgotten.save(bank, stone._replace(erased=True))
        erasure.remove_mentions(bank, stones)
        if has_history := (bank.path / ".git").exists():
            bank.commit(f"Erase {note_id}")
            erasure.erase(bank, stones)
    indexing.catch_up(indexing.audience(bank), banks.every())
    indexing.wipe(bank)
    dream_health.wipe(bank)
    is_shared = has_history and bank.git.run("remote")
    remark = (
        " The bank's remote and its other clones have it until `memex bank sync` runs on each." if is_shared else ""
    )
    return f"Erased {note_id} from the bank and its history.{remark}"


def _ids(bank: Bank, wanted: str) -> list[str]:
    with catalog.opened(bank) as known:
        if known.with_id(wanted):
            return [wanted]
        # An origin ends in "-ID.md" or "#ID".
        last = wanted.removesuffix(".md").replace("#", "-").rpartition("-")[2]
        path = wanted.removeprefix(f"{bank.path}/")
        found = known.saying(wanted) or known.with_id(last) or (known.in_file(path) if "/" in path else [])
    return [note.id for note in found[:1]] or indexing.ids_at(bank, wanted) or [wanted]


def _marker(caller: Caller) -> Marker | None:
    with suppress(MemexError, OSError):
        return sessions.Sessions(caller.project).current(caller.session)
    return None


def _one_of(value: str, choices: tuple[str, ...], name: str) -> str:
    if (choice := value.strip().lower()) not in choices:
        raise BadInput(f"{clip(value, 40)!r} is no {name} that memory has. Use one of: {', '.join(choices)}.")
    return choice
