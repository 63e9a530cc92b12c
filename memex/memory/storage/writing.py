"""Adding notes to a bank and taking them out."""

import re
import shutil
import time

from memex.errors import BadInput, Refused
from memex.memory import open_questions
from memex.memory.navigation import hubs
from memex.memory.note_layout import shorten, unlabel
from memex.memory.storage import banks, erasure, leaks, note_cache, notes, pages, tombstones, usage
from memex.memory.storage.bank_folder import ARCHIVE, GENERAL, HUBS, INBOX, REPORTS, Bank
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree, editing
from memex.text import injected
from memex.text.budget import estimate_tokens, size, utf8
from memex.text.secrets import mask

PAGE_TOKENS = {pages.CORE: 700, pages.NOW: 900}
"""What memex lets each page grow to. With ROUTING.md they fit the 2,000 tokens of L0."""
_HANDOFF_TOKENS = 750
_RETIRED = (notes.MERGED_INTO, notes.SUPERSEDED_BY, notes.ARCHIVED, notes.EARLIER_WORDING_OF, notes.CONTRADICTED_BY)


def clean(text: str, limit: int) -> str:
    """`text` as a bank may keep it."""
    if size(text) > limit:
        raise Refused(
            f"That is {size(text):,} bytes, and a note holds {limit:,} ([memory] note_bytes). "
            "Remember the conclusion, and index the rest."
        )
    text = utf8(text).decode().replace("\r\n", "\n").replace("\r", "\n")
    own = unlabel(injected.strip(re.sub(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ufeff]", "", text)).strip())
    if not any(character.isalnum() for character in own):
        if own != text.strip() and "memex" in text:
            raise BadInput("That text came from memory, so it is kept already. Remember only what is new.")
        raise BadInput("There is nothing to remember in that text. Give a sentence that stands on its own.")
    return mask(own)


def remember(bank: Bank, note: Note, *, after: float = 0.0) -> tuple[Note, bool]:
    """Keep `note`, or renew the note that has its text. Returns the note that is kept, and whether it is new.

    It becomes newer than all else in the bank, and than the rank `after`.
    """
    if bank.kind == GENERAL and (words := leaks.denied(note.text, leaks.deny_list(banks.every()))):
        raise Refused(f"{words[0]!r} is deny-listed, and stays out of the general bank. Keep the note in its project.")
    with bank.locked(), note_cache.opened(bank) as known:
        rank = notes.after(max(after, known.latest()))
        note = note._replace(sorts_as=rank) if rank > notes.now() else note._replace(created=rank)
        twins = known.with_key(note.key)
        earlier = [own for twin in twins[:1] if twin.is_claim for own in known.stored(twin.id) if own.key == note.key]
        if note.kind == notes.HANDOFF:
            # Only a repeat of the latest handoff is dropped. A repeat of an older one means that work went back.
            for last in known.newest(notes.HANDOFF, 1, branch=note.branch):
                is_same = any(twin.id == last.id for twin in twins)
                if is_same and (last.branch, last.commit) == (note.branch, note.commit):
                    return last, False
            kept, earlier = _hand_off(bank, note), []
        else:
            kept = _said_again(bank, earlier, note) if earlier else _file(bank, note)
        bank.try_commit(f"Remember {kept.kind} {kept.id}")
        bank.pack()
        known.refresh(quick=True)
    return kept, not earlier


def replace(bank: Bank, note_id: str, heir: str) -> None:
    """Move a note to the archive, marked with the id of the note that takes its place."""
    with bank.locked(), note_cache.opened(bank) as known:
        for old in known.stored(note_id):
            marks = {key: value for key, value in old.extra.items() if key not in _RETIRED}
            retired = old._replace(extra=marks | {notes.SUPERSEDED_BY: heir}, pinned=False)
            bank.put(retired._replace(path=old.path if old.archived else f"{ARCHIVE}/{notes.file_name(old)}"))
            if not old.archived:
                bank.remove(old)
        _unlist(bank, [note_id])
        bank.try_commit(f"Replace {note_id} with {heir}")
        known.refresh(quick=True)


def forget(bank: Bank, note_id: str) -> list[Note]:
    """Take out the note and any copy of it, for good. Returns what was taken out."""
    with bank.locked(), note_cache.opened(bank) as known:
        # The cache's text is masked, and a tombstone has to match the file's.
        originals = known.stored(note_id)
        doomed = {(note.id, note.path): note for own in originals for note in known.with_key(own.key)}
        doomed |= {(own.id, own.path): own for own in [*originals, *_merged_with(known, originals)]}
        if doomed:
            bank.try_commit()
            rank = notes.after(known.latest())
            stones = [tombstones.bury(bank, note, rank) for note in doomed.values()]
            for note in doomed.values():
                bank.remove(note)
            _unlist(bank, [stone.id for stone in stones])
            erasure.remove_mentions(bank, stones, REPORTS)
            shutil.rmtree(bank.local(REPORTS), ignore_errors=True)
            bank.try_commit(f"Forget {note_id}")
            known.refresh(quick=True)
    return list(doomed.values())


def weight(kind: str) -> int:
    """When one text is kept under two kinds, the kind with the higher weight stays."""
    return {notes.DECISION: 1, notes.LESSON: 1, notes.RULE: 2}.get(kind, 0)


def _said_again(bank: Bank, copies: list[Note], again: Note) -> Note:
    """The note becomes the newest, an archived one is current again, and a fact can become a decision or a rule."""
    old = copies[0]
    marks = {key: value for key, value in {**old.extra, **again.extra}.items() if key not in _RETIRED}
    if notes.field(old, notes.SOURCE) == notes.TYPED:
        del marks[notes.SOURCE]
    kind, pinned = max(old.kind, again.kind, key=weight), old.pinned or again.pinned
    note = old._replace(kind=kind, pinned=pinned, confirmed=again.created, sorts_as=again.sorts_as, extra=marks)
    if old.archived or (kind != old.kind and kind == notes.RULE):
        note = _file(bank, note)
    else:
        bank.put(note)
    for copy in copies:
        if copy.path != note.path:
            bank.remove(copy)
            _unlist(bank, [])
    usage.record(bank, [note.id])
    return note


def _merged_with(known: note_cache.NoteCache, members: list[Note]) -> list[Note]:
    """`members`, with every note that was merged with one of them."""
    family = {note.id: note for note in members}
    for member in (unseen := list(members)):
        kept = [note for id in notes.originals(member) for note in known.stored(id)]
        retired = [own for note in known.replaced_by(member.id) for own in known.stored(note.id)]
        for note in [*kept, *(note for note in retired if member.id in notes.originals(note))]:
            if note.id not in family:
                family[note.id] = note
                unseen.append(note)
    return list(family.values())


def _unlist(bank: Bank, ids: list[str]) -> None:
    """Bring the hubs and the page of questions up to date, after notes have moved or gone."""
    if (bank.path / HUBS).is_dir():
        with editing(bank) as tree:
            hubs.rebuild(tree)
    open_questions.drop_questions(bank, ids)


def _file(bank: Bank, note: Note) -> Note:
    grown = pages.add(bank.text(pages.CORE), note)
    fits_core = note.kind == notes.RULE and estimate_tokens(grown) <= PAGE_TOKENS[pages.CORE]
    note = note._replace(path=pages.CORE if fits_core else f"{INBOX}/{notes.file_name(note)}")
    bank.put(note)
    return note


def _hand_off(bank: Bank, note: Note) -> Note:
    entry = note._replace(path=pages.NOW)
    if estimate_tokens(note.text) > _HANDOFF_TOKENS:
        bank.put(whole := note._replace(path=archive_path(note)))
        entry = entry._replace(text=f"{shorten(note.text, _HANDOFF_TOKENS)} (the whole is in {whole.path})")
    bank.put(entry)
    trim_handoffs(bank)
    return entry


def trim_handoffs(bank: Bank | Tree) -> None:
    """Archive each handoff that a later one replaces, then the oldest until NOW.md fits."""
    current = sorted((note for note in bank.read(pages.NOW) if not pages.is_unlabelled(note)), key=lambda n: n.rank)
    for position, note in enumerate(current[:-1]):
        is_replaced = any(notes.replaces(later, note) for later in current[position + 1 :] if later.since)
        if is_replaced or estimate_tokens(bank.text(pages.NOW)) > PAGE_TOKENS[pages.NOW]:
            if not bank.text(archive_path(note)):  # a long one is there already, and whole
                bank.put(note._replace(path=archive_path(note)))
            bank.remove(note)


def archive_path(handoff: Note) -> str:
    """By its date and id alone, so that two machines that both archive it make the same file."""
    return f"{ARCHIVE}/handoffs/{time.strftime('%Y-%m-%d', time.gmtime(handoff.created))}-{handoff.id}.md"
