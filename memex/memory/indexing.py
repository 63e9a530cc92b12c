"""Keeping the search index in step with the banks. Each note is one document."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

from memex import files, index, paths
from memex.errors import BadInput
from memex.memory import dream_runs
from memex.memory.storage import banks, note_cache, notes, pages, usage
from memex.memory.storage.bank_folder import GENERAL, USER, Bank, load
from memex.memory.storage.local_state import name_for
from memex.memory.storage.notes import Note
from memex.store import refs

SOURCE = "memory"


def audience(bank: Bank) -> str:
    """The project id under which the index keeps a bank's notes. A user's is private, having a colon."""
    if bank.kind == GENERAL:
        return index.GENERAL
    return f"{USER}:{bank.owner}" if bank.kind == USER else bank.owner or f"bank:{bank.name}"


def scope(audiences: Sequence[str]) -> index.Scope:
    return index.Scope(projects=tuple(audiences), kinds=(index.NOTE,))


def catch_up(name: str, every: Iterable[Bank], *, rebuild: bool = False) -> None:
    """Make the notes that the index holds for the audience `name` those of its banks among `every`."""
    own = [bank for bank in every if audience(bank) == name]
    state = paths.data_dir() / "memory" / "indexed" / name_for(name)
    if not own and not rebuild and not state.exists():
        return
    with files.locked(paths.private_dir("memory", "indexed") / f"{state.name}.lock", timeout=300), ExitStack() as stack:
        caches = [stack.enter_context(note_cache.opened(bank)) for bank in own]
        revisions = [(str(known.bank.path), known.revision()) for known in caches]

        def signature() -> bytes:
            # The count shows a purge of the index.
            return name_for(f"{revisions} {index.sources(scope([name]))}").encode()

        if rebuild or not state.exists() or state.read_bytes() != signature():
            state.write_bytes(b"")
            _replace(name, [_draft(known.bank, note) for known in caches for note in known.every()], rebuild)
            state.write_bytes(signature())


def count_as_used(documents: Iterable[index.Document]) -> None:
    """Record the use of the notes among `documents`."""
    used: dict[str, list[str]] = {}
    for document in documents:
        if document.kind == index.NOTE and "bank" in document.meta:
            used.setdefault(document.meta["bank"], []).append(document.meta["id"])
    for name, ids in used.items():
        usage.record(load(banks.folder() / name), ids)


def note_of(hit: index.Hit) -> Note:
    """The note that `hit` is in, with the passage that was found for its text."""
    meta = hit.document.meta
    note = Note(meta["id"], meta["kind"], hit.text.strip(), meta["created"], meta["path"], meta["branch"])
    return note._replace(confirmed=meta.get("confirmed", 0.0), extra={notes.DOUBT: meta.get(notes.DOUBT, "")})


def origin_of(bank: Bank, note: Note) -> str:
    return f"{bank.path}/{note.path}" + (f"#{note.id}" if note.path in pages.KINDS else "")


def ids_at(bank: Bank, ref: str) -> list[str]:
    """The id of the note of `bank` that a search showed under `ref`, if there is one."""
    try:
        whole, _ = refs.parse(ref)
    except BadInput:
        return []
    found = index.documents(index.Scope(projects=(audience(bank),), kinds=(index.NOTE,), refs=(whole,)))
    return [document.meta["id"] for document in found]


def after_erasure(bank: Bank) -> None:
    """Leave no bytes of erased notes in the index, the cache, the dashboard's page or the records of dreams."""
    catch_up(audience(bank), banks.every())
    index.compact()
    banks.dashboard_file().unlink(missing_ok=True)
    with closing(sqlite3.connect(bank.local(note_cache.FILE), timeout=30)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    dream_runs.wipe(bank)


def _replace(name: str, drafts: list[index.Draft], everything: bool) -> None:
    # A long handoff is whole in the archive, and its shortened twin would only repeat it.
    whole = {draft.meta["id"] for draft in drafts if draft.meta["path"].startswith("archive/handoffs/")}
    wanted = {d.meta["place"]: d for d in drafts if d.meta["path"] != pages.NOW or d.meta["id"] not in whole}
    stored = {document.meta.get("place", document.ref): document for document in index.documents(scope([name]))}
    if gone := [document.ref for place, document in stored.items() if place not in wanted]:
        index.remove(index.Scope(refs=gone))
    index.put_many(
        draft
        for place, draft in wanted.items()
        if everything or place not in stored or stored[place].meta.get("version") != draft.meta["version"]
    )


def _draft(bank: Bank, note: Note) -> index.Draft:
    origin = origin_of(bank, note)
    meta = {"id": note.id, "kind": note.kind, "created": note.created, "path": note.path, "branch": note.branch}
    meta |= {notes.DOUBT: doubt} if (doubt := notes.doubt(note)) else {}
    meta |= {"confirmed": note.confirmed} if note.confirmed else {}
    meta |= {"bank": bank.name, "place": name_for(origin), "version": name_for(f"{meta} {note.text}")}
    # People search for a handoff or log by its kind and branch, which its text seldom names.
    title = f"{note.kind} {note.branch}".strip() if note.kind in (notes.HANDOFF, notes.LOG) else doubt
    return index.Draft(audience(bank), origin, SOURCE, index.NOTE, title, note.text, meta)
