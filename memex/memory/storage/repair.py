"""Putting a bank in order after a merge or a dream. It reads only the files, so every machine gets the same result."""

from collections import defaultdict
from collections.abc import Sequence

from memex.memory.navigation import audit, hubs, links
from memex.memory.storage import landing, notes, pages, tombstones, writing
from memex.memory.storage import tree as trees
from memex.memory.storage.bank_folder import ARCHIVE, HUBS, INBOX, LOGS, NOTES, Bank
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree, is_live

_RETIRING = (notes.MERGED_INTO, notes.SUPERSEDED_BY)


def after_merge(bank: Bank) -> None:
    """The caller holds the lock, and commits. A second call changes nothing."""
    writing.tidy(bank)
    before = trees.load(bank.path)
    after = before.copy()
    drop_forgotten(after)
    drop_copies(after)
    file_by_marks(after)
    # A bank that has never dreamed has no hubs, and a merge is no reason to give it any.
    if any(hubs.is_generated(after, path) for path in after.under(HUBS)) or audit.inspect(after).faults:
        put_in_order(after)
    landing.write(bank, after.changes_from(before))


def put_in_order(tree: Tree) -> None:
    """Make the bank pass its audit."""
    hubs.rebuild(tree)
    _fit_l0(tree)
    if mend_links(tree, unlink=True):
        _fit_l0(tree)
        hubs.rebuild(tree)


def drop_forgotten(tree: Tree) -> None:
    """Take out forgotten notes that came back, with what had been merged into them."""
    stones = tombstones.in_tree(tree)
    is_covered, ids = tombstones.covering(stones), {stone.id for stone in stones}
    for note in tree.notes() if stones else ():
        if is_covered(note) or not ids.isdisjoint(notes.originals(note)):
            tree.remove(note)


def drop_copies(tree: Tree) -> None:
    """Leave one file for each id, where two machines or a cut-off move put a note in two places."""
    by_id = defaultdict(list)
    for note in tree.notes():
        # A long handoff is meant to be in NOW.md and in the archive.
        if note.kind != notes.HANDOFF and not note.id.startswith(notes.HUB_ROUTE) and not pages.is_unlabelled(note):
            by_id[note.id].append(note)
    for copies in by_id.values():
        kept, *others = sorted(copies, key=_claim)
        for other in others:
            if other.path != kept.path:
                if other.key == kept.key:
                    tree.remove(other)
                elif other.path not in pages.KINDS:
                    tree.put(other._replace(id=notes.derived_id(other.id + other.text)))


def file_by_marks(tree: Tree) -> None:
    """Move to the archive the live notes whose front matter retires them, and bring back those left with no heir."""
    known = {note.id: note for note in tree.notes()}
    for note in sorted(known.values(), key=lambda note: (note.created, note.id)):
        if note.path in pages.KINDS or note.path.startswith(f"{LOGS}/") or note.path.startswith(f"{INBOX}/"):
            continue
        if _is_own_heir(note, known):
            note = known[note.id] = tree.mark(note, dict.fromkeys(_RETIRING, ""))
            if note.archived:
                known[note.id] = tree.move(note, NOTES)
        elif is_live(note.path) and (_heir(note, known) or _reason(note).lower() not in ("", "false", "no")):
            tree.move(note, ARCHIVE)


def mend_links(tree: Tree, *, unlink: bool) -> list[str]:
    """Point broken links at the file of that name, wherever it is now. With `unlink`, the rest become plain text."""
    resolver, mended = links.Resolver(tree.files), []
    for path in sorted(tree.files):
        if not (path in pages.KINDS or is_live(path)) or hubs.is_generated(tree, path):
            continue
        broken = [link for link, binds in audit.links_in(tree, path) if binds and not resolver.resolve(path, link)]
        text = original = tree.text(path) if broken else ""
        for link in reversed(broken):
            is_definition = not link.is_wiki and not text[link.start : link.end].endswith(")")
            if target := resolver.namesake(link):
                new = links.to(target, link.title, path)
                new = f"[{link.title}]: {new[len(link.title) + 3 : -1]}" if is_definition else new
            elif unlink:
                new = f"`{link.title}`" if link.is_wiki else f"{link.title} (`{link.target}`)"
            else:
                continue
            text = text[: link.start] + new + text[link.end :]
        if text != original:
            tree.write(path, text)
            mended.append(path)
    return mended


def linked_by_hand(tree: Tree) -> set[str]:
    """The files that L0 or a hub of someone's own leads to."""
    resolver = links.Resolver(tree.files)
    sources = [*pages.KINDS.keys() & tree.files.keys(), *(note.path for note in tree.live() if note.kind == notes.HUB)]
    return {resolver.resolve(path, link) or "" for path in sources for link, _ in audit.links_in(tree, path)}


def _claim(note: Note) -> tuple[object, ...]:
    """Lowest for the copy that stays: one that was said again later, else a retired one, else a live one."""
    is_judged = note.archived and (any(key in note.extra for key in _RETIRING) or _reason(note) not in ("", notes.COLD))
    said_again = note.confirmed and note.rank
    return (
        -said_again,
        note.path not in pages.KINDS,
        not is_judged,
        not is_live(note.path),
        not note.archived,
        note.path,
    )


def _reason(note: Note) -> str:
    return notes.field(note, notes.ARCHIVED)


def _heir(note: Note, known: dict[str, Note]) -> Note | None:
    return next((known[id] for key in _RETIRING for id in notes.ids(note, key) if id in known), None)


def _is_own_heir(note: Note, known: dict[str, Note]) -> bool:
    """Two machines can each retire one note in favour of the other."""
    seen, heir = set(), _heir(note, known)
    while heir and heir.id not in seen:
        seen.add(heir.id)
        heir = _heir(heir, known)
    return note.id in seen


def _fit_l0(tree: Tree) -> None:
    """Rules that leave are still shown at the start while there is room."""
    while audit.l0_tokens(tree) > audit.l0_budget(tree):
        while audit.l0_tokens(tree) > audit.l0_budget(tree) and (note := _least_needed(tree)):
            tree.remove(note)
            _rehouse(tree, note)
        hubs.rebuild(tree)
        if not _least_needed(tree):
            break


def _least_needed(tree: Tree) -> Note | None:
    """From the page that is furthest over its share: the oldest handoff, or the last rule or route."""
    shares = writing.PAGE_TOKENS | {pages.ROUTING: audit.L0_BUDGET - sum(writing.PAGE_TOKENS.values())}
    for page in sorted(shares, key=lambda page: -len(tree.files.get(page, b"")) / shares[page]):
        entries: Sequence[Note] = [note for note in tree.read(page) if not note.id.startswith(notes.HUB_ROUTE)]
        if entries:
            return entries[0] if page == pages.NOW else entries[-1]
    return None


def _rehouse(tree: Tree, note: Note) -> None:
    path = writing.archive_path(note) if note.kind == notes.HANDOFF else f"{NOTES}/{notes.file_name(note)}"
    if path not in tree.files:
        tree.put(note._replace(path=path))
