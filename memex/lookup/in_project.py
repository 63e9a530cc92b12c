"""The part of a search that looks through the project's own files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memex import index
from memex.caller import Caller
from memex.errors import StorageError
from memex.index.source import globs, hits, opening
from memex.index.source.globs import Keep
from memex.index.source.tree import Tree
from memex.lookup import references

_CLOSING = 200
"""Bytes kept for the notes that end a reply."""
_BESIDE_DOCUMENTS = 0.6
"""The share of the budget that references take when documents hold the whole query too."""


@dataclass
class Found:
    hits: dict[str, list[index.Hit]] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)
    """For a query that is a name or a literal text, the lines that have it."""
    notes: list[str] = field(default_factory=list)
    origins: frozenset[str] = frozenset()
    """The files among the other stores' hits that were ranked here."""
    has_files: bool = False

    def without_files(self, some: Sequence[index.Hit]) -> list[index.Hit]:
        return [hit for hit in some if hit.origin not in self.origins and not hits.is_of_project(hit)]


def search(
    caller: Caller,
    others: Mapping[str, Sequence[index.Hit]],
    source: str | None,
    path: str | None,
    count: int,
    budget: int,
) -> Found:
    """Answer the queries that are the keys of `others`, which has what the other stores found for them."""
    if not caller.project.is_known:
        return Found(
            notes=[] if any(others.values()) else [f"No files were searched: {caller.cwd} is not in a project."]
        )
    origins = {hit.origin for some in others.values() for hit in some if hit.document.in_place}
    is_whole = source in (None, "", hits.SOURCE, caller.project.root.name)
    if not (is_whole or origins or os.path.exists(caller.project.root / (source or "").replace("\0", ""))):
        return Found()

    def work(tree: Tree) -> Found:
        in_path, in_source = globs.keeping(caller, path), _of_source(tree, "" if is_whole else source or "")
        found = Found(notes=tree.notes, has_files=any(map(in_source, tree.files)))
        ranked = {tree.root + file.path for file in tree.files.values() if file.passages} if origins else set()
        found.origins = frozenset(origins & ranked)
        for query, theirs in others.items():
            is_shared = any(hit.coverage > 0.9 for hit in found.without_files(theirs))
            room = (budget - _CLOSING) // len(others)
            _answer(tree, query, lambda file: in_path(file) and in_source(file), count, room, is_shared, found)
        return found

    try:
        return opening.using(caller, work)
    except StorageError as error:
        return Found(notes=[f"The project's files were not searched. {error}"])


def _answer(tree: Tree, query: str, keep: Keep, count: int, room: int, is_shared: bool, found: Found) -> None:
    list_room = int(room * _BESIDE_DOCUMENTS) if is_shared else room
    if lines := references.literal(tree, query, keep):
        found.hits[query] = list(hits.of_references(tree, lines, count))
        found.lists[query] = references.render(lines, list_room, is_name=False)
        return
    if named := references.asked_for(tree, query, keep):
        found.lists[query] = references.render(
            named, list_room, is_name=True, wants_uses=references.asks_for_uses(query)
        )
        # The list is the reply. Further hits are only for a shell's --json, and each costs a parse.
        count = count if tree.caller.shell else 1
    found.hits[query] = list(hits.search(tree, named.text if named else query, keep, count, room, named))


def _of_source(tree: Tree, source: str) -> Keep:
    """The files that `memex index` labelled so, and those of the folder that has that name."""
    wanted, folder = source.strip().casefold(), os.path.join(os.path.normpath(source), "")
    if not source:
        return lambda _: True
    is_exact = source in tree.labels.values()
    labelled = {
        path for path, label in tree.labels.items() if (label == source if is_exact else wanted in label.casefold())
    }
    return lambda path: path in labelled or (path not in tree.labels and f"{path}/".startswith(folder))
