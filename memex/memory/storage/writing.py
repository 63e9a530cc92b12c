"""Adding notes to a bank and taking them out."""

import re
import shutil
import time

from memex.errors import BadInput, Refused
from memex.memory.briefing import shorten, unlabel
from memex.memory.storage import banks, catalog, confidential, forgotten, notes, pages, usage
from memex.memory.storage.bank import ARCHIVE, GENERAL, HUBS, INBOX, REPORTS, Bank
from memex.memory.storage.notes import Note
from memex.text import injected
from memex.text.budget import estimate_tokens, size, utf8
from memex.text.secrets import mask

PAGE_TOKENS = {pages.CORE: 700, pages.NOW: 900}
"""What memex lets each page grow to. With ROUTING.md they fit the 2,000 tokens of L0."""
_HANDOFF_TOKENS = 750
_RETIRED = (notes.MERGED_INTO, notes.SUPERSEDED_BY, notes.ARCHIVED, notes.EARLIER_WORDING_OF)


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


def remember(bank: Bank, note: Note) -> tuple[Note, bool]:
    """Keep `note` unless the bank has it. Returns the note that is kept, and whether it is new."""
    if bank.kind == GENERAL and (words := confidential.denied(note.text, confidential.deny_list(banks.every()))):
        raise Refused(f"{words[0]!r} is deny-listed, and stays out of the general bank. Keep the note in its project.")
    with bank.locked(), catalog.opened(bank) as known:
        twins = [twin for twin in known.saying(note.text) if _is_same(twin, note, known)]
        if kept := next((twin for twin in twins if not _improves(note, twin)), None):
            usage.record(bank, [kept.id])
            return kept, False
        earlier = [own for twin in twins for own in bank.read(twin.path) if own.id == twin.id]
        if earlier:
            note = earlier[0]._replace(kind=max(earlier[0].kind, note.kind, key=_rank))
            current = {key: value for key, value in note.extra.items() if key not in _RETIRED}
            note = note._replace(extra=current | {notes.CONFIRMED: notes.timestamp(notes.now())})
            usage.record(bank, [note.id])
        note = _hand_off(bank, note) if note.kind == notes.HANDOFF else _file(bank, note)
        for old in earlier:
            if old.path != note.path:
                bank.remove(old)
        bank.try_commit(f"Remember {note.kind} {note.id}")
        bank.pack()
        known.refresh(quick=True)
    return note, not earlier


def forget(bank: Bank, note_id: str) -> list[Note]:
    """Take out the note and any copy of it, for good. Returns what was taken out."""
    with bank.locked(), catalog.opened(bank) as known:
        found = known.with_id(note_id)
        # The catalog's text is masked, and a tombstone has to match the file's.
        originals = [own for note in found for own in bank.read(note.path) if own.id == note_id]
        doomed = {(note.id, note.path): note for own in originals for note in known.saying(own.text)}
        doomed |= {(own.id, own.path): own for own in originals}
        doomed |= {(own.id, own.path): own for own in _family(known, originals)}
        if doomed:
            bank.try_commit("Keep what was pending")
            now = notes.now()
            stones = [forgotten.bury(bank, note, at=now) for note in doomed.values()]
            for note in doomed.values():
                bank.remove(note)
            _unlist(bank, stones)
            bank.try_commit(f"Forget {note_id}")
            known.refresh(quick=True)
    return list(doomed.values())


def tidy(bank: Bank) -> None:
    """After a merge, and under the lock: remove forgotten notes that came back, and entries that are there twice."""
    stones = forgotten.every(bank)
    by_id, by_key = {stone.id: stone for stone in stones}, {stone.key: stone for stone in stones}
    for file in bank.path.rglob("*.md"):
        for note in bank.read(file.relative_to(bank.path).as_posix()):
            if (stone := by_id.get(note.id) or by_key.get(note.key)) and stone.covers(note):
                bank.remove(note)
    for page in pages.KINDS:
        if (content := bank.text(page)) != (once := pages.without_repeats(content)):
            bank.write(page, once)
    _trim_handoffs(bank)


def _family(known: catalog.Catalog, members: list[Note]) -> list[Note]:
    """`members`, with every note that a dream found to say the same as one of them."""
    repeats = [own for note in known.doubted() for own in known.bank.read(note.path) if notes.originals(own)]
    family = {note.id: note for note in members}
    waiting = list(members)
    for member in waiting:
        kept = [
            n
            for id in notes.originals(member)
            for found in known.with_id(id)
            for n in known.bank.read(found.path)
            if n.id == id
        ]
        for note in [*kept, *(repeat for repeat in repeats if member.id in notes.originals(repeat))]:
            if note.id not in family:
                family[note.id] = note
                waiting.append(note)
    return list(family.values())


def _unlist(bank: Bank, stones: list[forgotten.Tombstone]) -> None:
    """Hubs and reports quote notes."""
    # The session hooks import this module, and have no time for these.
    from memex.memory.navigation import routes
    from memex.memory.storage import erasure, landing, tree

    if (bank.path / HUBS).is_dir():
        before = tree.load(bank.path)
        after = before.copy()
        routes.rebuild(after)
        landing.write(bank, after.changes_from(before))
    erasure.remove_mentions(bank, stones, REPORTS)
    shutil.rmtree(bank.local(REPORTS), ignore_errors=True)


def _is_same(twin: Note, note: Note, known: catalog.Catalog) -> bool:
    if note.kind == notes.HANDOFF:
        # The same words after a different handoff are news: work is back where it was.
        last = known.newest(notes.HANDOFF, 1, branch=note.branch)
        return twin.branch == note.branch and [twin.id] == [handoff.id for handoff in last]
    return twin.kind not in (notes.HANDOFF, notes.LOG)


def _improves(note: Note, twin: Note) -> bool:
    """Said again, an archived note is current again, and a fact can become a decision or a rule."""
    return note.kind != notes.HANDOFF and (twin.archived or _rank(note.kind) > _rank(twin.kind))


def _rank(kind: str) -> int:
    return {notes.DECISION: 1, notes.RULE: 2}.get(kind, 0)


def _file(bank: Bank, note: Note) -> Note:
    fits_core = note.kind == notes.RULE and _fits(pages.add(bank.text(pages.CORE), note), pages.CORE)
    note = note._replace(path=pages.CORE if fits_core else f"{INBOX}/{notes.file_name(note)}")
    bank.put(note)
    return note


def _hand_off(bank: Bank, note: Note) -> Note:
    entry = note._replace(path=pages.NOW)
    if estimate_tokens(note.text) > _HANDOFF_TOKENS:
        rest = f" (the whole is in {_archive(bank, note).path})"
        entry = entry._replace(text=shorten(note.text, _HANDOFF_TOKENS) + rest)
    bank.put(entry)
    _trim_handoffs(bank)
    return entry


def _trim_handoffs(bank: Bank) -> None:
    """Archive each handoff that a later one replaces, then the oldest until NOW.md fits."""
    current = [note for note in bank.read(pages.NOW) if not pages.is_unlabelled(note)]
    current.sort(key=lambda note: note.created)
    for position, note in enumerate(current[:-1]):
        is_replaced = any(notes.replaces(later, note) for later in current[position + 1 :] if later.since)
        if is_replaced or not _fits(bank.text(pages.NOW), pages.NOW):
            _archive(bank, note)
            bank.remove(note)


def _archive(bank: Bank, note: Note) -> Note:
    # Named by its date and id alone, so that two machines that both archive it make the same file.
    day = time.strftime("%Y-%m-%d", time.gmtime(note.created))
    note = note._replace(path=f"{ARCHIVE}/handoffs/{day}-{note.id}.md")
    if not (bank.path / note.path).exists():
        bank.put(note)
    return note


def _fits(content: str, page: str) -> bool:
    return estimate_tokens(content) <= PAGE_TOKENS[page]
