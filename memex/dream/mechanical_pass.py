"""The steps of a dream that need no judgement. They change a `Tree`, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from memex.dream import triage
from memex.memory.storage import front_matter, notes, pages, repair, usage, writing
from memex.memory.storage.bank_folder import ARCHIVE, INBOX, NOTES, USAGE
from memex.memory.storage.notes import Note
from memex.memory.storage.tree import Tree

DAY = 86_400
_SPARED, _SPARED_FOR = 12, 3
"""Being shown at the start does not count as a use, so the 12 notes that are shown get three times as long."""
_TOGETHER_SECONDS = 600
_TOGETHER_TIMES = 2
_LARGEST_SITTING = 12
_MOST_RELATED = 5
_RETIRED = dict.fromkeys((notes.MERGED_INTO, notes.SUPERSEDED_BY, notes.ARCHIVED), "")


class World(NamedTuple):
    """What a dream knows from outside the bank."""

    now: float
    cold_days: float
    pending_uses: str
    gone: Callable[[str], Sequence[str]] | None
    """The files and commands that a text names and the repository lacks. None without a checkout."""


def run(tree: Tree, world: World) -> None:
    repair.drop_forgotten(tree)
    repair.drop_copies(tree)
    empty_inbox(tree)
    repair.file_by_marks(tree)
    _revive(tree, world)
    _merge_duplicates(tree)
    _check_facts(tree, world)
    _archive_cold(tree, world)
    _link_related(tree, world)
    finish(tree)


def empty_inbox(tree: Tree) -> None:
    for path in tree.under(INBOX):
        for note in tree.read(path):
            tree.move(note, NOTES)


def finish(tree: Tree) -> None:
    """Keep each `contradicted-by` on the older note of an open pair, and rebuild the hubs and the page of questions."""
    later = defaultdict(list)
    for question in triage.contradictions(tree):
        later[question.notes[0].id].append(question.notes[1].id)
    for note in tree.live():
        tree.mark(note, {notes.CONTRADICTED_BY: " ".join(later[note.id][::-1])})
    repair.put_in_order(tree)
    triage.write_page(tree)


def _merge_duplicates(tree: Tree) -> None:
    """Of notes with the same text, one stays: in L0 or pinned, else by `writing.weight`, else the oldest."""
    standing = sorted(
        triage.standing(tree),
        key=lambda n: (n.path not in pages.KINDS, not n.pinned, -writing.weight(n.kind), n.created, n.id),
    )
    groups = defaultdict(list)
    # One that had gone cold is merged into its later repeat, so that they are forgotten together.
    for note in [*standing, *filter(_is_cold, tree.notes())]:
        groups[note.key].append(note)
    for kept, *others in groups.values():
        repeats = [note for note in others if not note.pinned and not _is_typed_rule(note) and note.id != kept.id]
        for note in repeats:
            marked = tree.mark(note, {notes.MERGED_INTO: kept.id, notes.ARCHIVED: ""})
            if not marked.archived:
                tree.move(marked, ARCHIVE)
        last = max([kept, *repeats], key=lambda note: note.rank)
        if last != kept and not _is_typed_rule(kept):
            tree.put(kept._replace(confirmed=last.said, sorts_as=last.sorts_as))


def _is_cold(note: Note) -> bool:
    return note.archived and notes.field(note, notes.ARCHIVED) == notes.COLD


def _is_typed_rule(note: Note) -> bool:
    return note.path in pages.KINDS and pages.is_unlabelled(note)


def _check_facts(tree: Tree, world: World) -> None:
    dismissed = triage.dismissed(tree)
    if not world.gone:
        return
    for note in tree.live():
        gone = ", ".join(world.gone(note.text)) if note.kind != notes.HUB else ""
        is_open = gone and triage.question_id(triage.STALE, [note], gone) not in dismissed
        tree.mark(note, {notes.STALE: front_matter.quote(gone) if is_open else ""})


def _revive(tree: Tree, world: World) -> None:
    """A cold note that has been used since is live again."""
    last_use = _last_uses(tree, world)
    for note in tree.notes():
        is_warm = note.pinned or world.now - last_use.get(note.id, 0) < world.cold_days * DAY
        if _is_cold(note) and is_warm:
            tree.move(tree.mark(note, _RETIRED), NOTES)


def _archive_cold(tree: Tree, world: World) -> None:
    last_use = _last_uses(tree, world)
    lasting = (notes.RULE, notes.ROUTE, notes.HUB)
    idle = [
        (world.now - max(note.said, last_use.get(note.id, 0)), note.id, note)
        for note in tree.live()
        if not note.pinned and note.kind not in lasting and note.path.startswith(f"{NOTES}/")
    ]
    wanted = repair.linked_by_hand(tree)
    for rank, (seconds, _, note) in enumerate(sorted(idle, key=lambda entry: entry[:2])):
        patience = 2 if writing.weight(note.kind) else 1
        patience = _SPARED_FOR if rank < _SPARED and not notes.doubt(note) else patience
        if 0 < world.cold_days * DAY * patience <= seconds and note.path not in wanted:
            tree.move(tree.mark(note, {notes.ARCHIVED: notes.COLD}), ARCHIVE)


def _link_related(tree: Tree, world: World) -> None:
    live = {note.id: note for note in tree.live()}
    together = Counter(
        pair
        for sitting in _sittings(tree, world)
        if len(used := sorted(sitting & live.keys())) <= _LARGEST_SITTING
        for pair in combinations(used, 2)
    )
    related: dict[str, list[str]] = defaultdict(list)
    for (one, other), times in sorted(together.items(), key=lambda item: (-item[1], item[0])):
        if times >= _TOGETHER_TIMES and max(len(related[one]), len(related[other])) < _MOST_RELATED:
            related[one].append(other)
            related[other].append(one)
    for note_id, others in related.items():
        if set(others) - set(stated := notes.ids(live[note_id], notes.RELATED)):
            tree.mark(live[note_id], {notes.RELATED: " ".join(sorted({*others, *stated}))})


def _sittings(tree: Tree, world: World) -> Iterator[set[str]]:
    """The notes that were used within minutes of each other."""
    for uses in _uses(tree, world):
        began, sitting = 0.0, set[str]()
        for moment, ids in sorted(uses):
            if moment - began > _TOGETHER_SECONDS:
                yield sitting
                began, sitting = moment, set()
            sitting.update(ids)
        yield sitting


def _last_uses(tree: Tree, world: World) -> dict[str, float]:
    """The use of a merged note counts for the one that it went into."""
    heirs = {note.id: heir for note in tree.notes() for heir in notes.ids(note, notes.MERGED_INTO)}
    last: dict[str, float] = {}
    for moment, ids in sorted(use for uses in _uses(tree, world) for use in uses):
        last |= {heirs.get(note_id, note_id): moment for note_id in ids}
    return last


def _uses(tree: Tree, world: World) -> Iterator[list[tuple[float, list[str]]]]:
    for text in [*map(tree.text, tree.under(USAGE)), world.pending_uses]:
        yield list(usage.parse(text))
