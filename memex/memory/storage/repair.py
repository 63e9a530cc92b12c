"""Putting a bank in order after a merge or a dream. It reads only the files, so every machine gets the same result."""

from collections import defaultdict

from memex.memory.navigation import audit, hubs, links
from memex.memory.storage import notes, pages, tombstones, writing
from memex.memory.storage.bank_folder import ARCHIVE, INBOX, LOGS, NOTES, Bank
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree, editing, is_live

_RETIRING = (notes.MERGED_INTO, notes.SUPERSEDED_BY)


def after_merge(bank: Bank) -> None:
    """The caller holds the lock, and commits. A second call changes nothing."""
    with editing(bank) as tree:
        drop_forgotten(tree)
        writing.trim_handoffs(tree)
        drop_copies(tree)
        file_by_marks(tree)
        # A bank that has never dreamed has no hubs, and a merge is no reason to give it any.
        if hubs.generated(tree) or audit.inspect(tree).faults:
            put_in_order(tree)


def put_in_order(tree: Tree) -> None:
    """Make the bank pass its audit."""
    _fit_l0(tree)
    if mend_links(tree, unlink=True):
        _fit_l0(tree)


def drop_forgotten(tree: Tree) -> None:
    """Take out forgotten notes that came back, with what had been merged into them."""
    stones = sorted(tombstones.in_tree(tree), key=lambda stone: stone.forgotten)
    ids, latest = {stone.id for stone in stones}, {stone.key: stone for stone in stones}
    for note in tree.notes() if stones else ():
        is_copy = any(latest[key].covers(note) for key in tombstones.keys_of(note.text) if key in latest)
        if is_copy or not ids.isdisjoint([note.id, *notes.originals(note)]):
            tree.remove(note)


def drop_copies(tree: Tree) -> None:
    """Leave one file for each id, where two machines or a cut-off move put a note in two places."""
    by_id = defaultdict(list)
    for note in tree.notes():
        # A long handoff is meant to be in NOW.md and in the archive.
        if note.kind != notes.HANDOFF and not note.is_generated and not pages.is_unlabelled(note):
            by_id[note.id].append(note)
    for copies in by_id.values():
        kept, *others = sorted(copies, key=_precedence)
        for other in others:
            if other.key == kept.key and other.path != kept.path:
                tree.remove(other)
            elif other.path not in pages.KINDS:
                tree.put(other._replace(id=notes.derived_id(other.id + other.text)))


def file_by_marks(tree: Tree) -> None:
    """Move to the archive the live notes whose front matter retires them, and undo a circle of replacements."""
    known = {note.id: note for note in tree.notes()}
    for note in sorted(known.values(), key=lambda note: (note.created, note.id)):
        if note.path in pages.KINDS or note.path.startswith((f"{LOGS}/", f"{INBOX}/")):
            continue
        is_marked = notes.field(note, notes.ARCHIVED).lower() not in ("", "false", "no")
        if _is_own_heir(note, known):
            note = known[note.id] = tree.mark(note, dict.fromkeys(_RETIRING, ""))
            if note.archived:
                known[note.id] = tree.move(note, NOTES)
        elif is_live(note.path) and (is_marked or _heir(note, known)):
            tree.move(note, ARCHIVE)


def mend_links(tree: Tree, *, unlink: bool) -> bool:
    """Point broken links at the file of that name, wherever it is now. With `unlink`, the rest become plain text."""
    resolver, mended = links.Resolver(tree.files), False
    for path in sorted(set(audit.checked_files(tree)) - set(hubs.generated(tree))):
        broken = [link for link, binds in audit.links_in(tree, path) if binds and not resolver.resolve(path, link)]
        text = original = tree.text(path) if broken else ""
        for link in reversed(broken):
            is_definition = not link.is_wiki and not text[link.start : link.end].endswith(")")
            if target := resolver.by_name(link):
                new = links.to(target, link.title, path)
                new = f"[{link.title}]: {new[len(link.title) + 3 : -1]}" if is_definition else new
            elif unlink:
                new = f"`{link.title}`" if link.is_wiki else f"{link.title} (`{link.target}`)"
            else:
                continue
            text = text[: link.start] + new + text[link.end :]
        if text != original:
            tree.write(path, text)
            mended = True
    return mended


def linked_by_hand(tree: Tree) -> set[str]:
    """The files that L0 or a hub of someone's own leads to."""
    resolver = links.Resolver(tree.files)
    sources = [*pages.KINDS.keys() & tree.files.keys(), *(note.path for note in tree.live() if note.kind == notes.HUB)]
    return {resolver.resolve(path, link) or "" for path in sources for link, _ in audit.links_in(tree, path)}


def _precedence(note: Note) -> tuple[object, ...]:
    """Lowest for the copy that stays: one that was said again later, else a retired one, else a live one."""
    is_marked = note.extra.keys() & _RETIRING or notes.field(note, notes.ARCHIVED) not in ("", notes.COLD)
    places = (note.path in pages.KINDS, note.archived and is_marked, is_live(note.path), note.archived)
    return -(note.confirmed and note.rank), [not is_there for is_there in places], note.path


def _heir(note: Note, known: dict[str, Note]) -> Note | None:
    return next((known[id] for key in _RETIRING for id in notes.ids(note, key) if id in known), None)


def _is_own_heir(note: Note, known: dict[str, Note]) -> bool:
    """Whether its replacements lead back to it, as when two machines each retire one note in favour of the other."""
    seen, heir = set(), _heir(note, known)
    while heir and heir.id not in seen:
        seen.add(heir.id)
        heir = _heir(heir, known)
    return note.id in seen


def _fit_l0(tree: Tree) -> None:
    """Move entries out of the pages until L0 fits. A rule that moves is still shown at the start if there is room."""
    hubs.rebuild(tree)
    while audit.is_over_budget(tree) and _least_needed(tree):
        while audit.is_over_budget(tree) and (note := _least_needed(tree)):
            tree.remove(note)
            path = writing.archive_path(note) if note.kind == notes.HANDOFF else f"{NOTES}/{notes.file_name(note)}"
            if path not in tree.files:
                tree.put(note._replace(path=path))
        hubs.rebuild(tree)


def _least_needed(tree: Tree) -> Note | None:
    """From the page that is furthest over its share: the oldest handoff, or the last rule or route."""
    shares = writing.PAGE_TOKENS | {pages.ROUTING: audit.L0_BUDGET - sum(writing.PAGE_TOKENS.values())}
    for page in sorted(shares, key=lambda page: -len(tree.files.get(page, b"")) / shares[page]):
        if entries := [note for note in tree.read(page) if not note.is_generated]:
            return entries[0] if page == pages.NOW else entries[-1]
    return None
