"""The part of a search that looks through the project's own files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memex import index
from memex.access import Hidden
from memex.caller import Caller
from memex.errors import StorageError
from memex.index.source import hits, opening, path_filter
from memex.index.source.listing import Listing
from memex.index.source.path_filter import Keep
from memex.index.source.tree import Tree
from memex.lookup import references

_WHOLE = 0.9
_CLOSING = 200
"""Bytes kept for the notes that end a reply."""
_ALONE, _BESIDE_DOCUMENTS = 0.9, 0.6
"""The share of a query's bytes that its references may take. The second is for when documents hold all its words."""


class Source(NamedTuple):
    name: str
    is_stored: bool
    """Whether documents, notes or logs have that source."""


@dataclass
class Found:
    hits: dict[str, list[index.Hit]] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)
    """For a query that is a name or a literal text, the lines that have it."""
    notes: list[str] = field(default_factory=list)
    unranked: list[str] = field(default_factory=list)
    """Notes on the files that `hits` may lack."""
    origins: frozenset[str] = frozenset()
    """The files among the other stores' hits that were ranked here."""
    has_files: bool = False

    def without_files(self, some: Sequence[index.Hit]) -> list[index.Hit]:
        return [hit for hit in some if hit.origin not in self.origins and not hits.is_of_project(hit)]


def search(
    caller: Caller,
    hidden: Hidden,
    listing: Listing | None,
    others: Mapping[str, Sequence[index.Hit]],
    source: Source | None,
    path: str | None,
    count: int,
    budget: int,
) -> Found:
    """Answer the queries that are the keys of `others`, which has what the other stores found for them."""
    if not caller.project.is_known:
        note = f"No files were searched: {caller.cwd} is not in a project."
        return Found(notes=[] if any(others.values()) else [note])
    origins = {hit.origin for some in others.values() for hit in some if hit.document.in_place}
    if source and not (origins or _folder(caller, source.name) is not None):
        return Found()

    def work(tree: Tree) -> Found:
        in_path, in_source = path_filter.keeping(caller, path), _of_source(tree, source)
        found = Found(has_files=any(map(in_source, tree.files)))
        shared = (tree.files.get(origin.removeprefix(tree.root)) for origin in origins)
        found.origins = frozenset(
            tree.root + file.path for file in shared if file and file.passages and in_source(file.path)
        )
        for query, theirs in others.items():
            answering = [hit for hit in found.without_files(theirs) if hit.document.kind != index.RUN]
            is_shared = any(hit.coverage > _WHOLE for hit in answering)
            room = (budget - _CLOSING) // len(others)
            _answer(tree, query, lambda file: in_path(file) and in_source(file), count, room, is_shared, found)
        # References read the files that the index lacks, so those are no gap in them.
        found.notes = tree.cut if len(found.lists) == len(others) else tree.notes
        found.unranked = tree.notes
        return found

    try:
        return opening.using(caller, work, hidden, listing)
    except StorageError as error:
        return Found(notes=[f"The project's files were not searched. {error}"])


def _answer(tree: Tree, query: str, keep: Keep, count: int, room: int, is_shared: bool, found: Found) -> None:
    list_room = int(room * (_BESIDE_DOCUMENTS if is_shared else _ALONE))
    if lines := references.literal(tree, query, keep):
        found.hits[query] = list(hits.of_references(tree, lines, count))
        found.lists[query] = references.render(lines, list_room, is_name=False)
        return
    named = references.asked_for(tree, query, keep)
    if named and is_shared and not (named.definitions or references.asks_for_uses(query)):
        named = None  # the project only uses what a document explains
    if named:
        found.lists[query] = references.render(
            named, list_room, is_name=True, wants_uses=references.asks_for_uses(query)
        )
        # The list is the reply. Further hits are only for a shell's --json, and each costs a parse.
        count = count if tree.caller.shell else 1
    found.hits[query] = list(hits.search(tree, named.text if named else query, keep, count, room, named))


def _of_source(tree: Tree, source: Source | None) -> Keep:
    """The files that `memex index` labelled so, and unless the name is another source's, those of that folder."""
    if not source:
        return lambda _: True
    labels, wanted = set(tree.labels.values()), source.name.strip().casefold()
    fitting = labels & {source.name} or {label for label in labels if wanted in label.casefold()}
    folder = _folder(tree.caller, source.name) if source.name in labels or not source.is_stored else None
    return lambda path: (
        tree.labels[path] in fitting if path in tree.labels else folder is not None and f"{path}/".startswith(folder)
    )


def _folder(caller: Caller, name: str) -> str | None:
    """What the paths under a source's name start with, if it names the project or something in it."""
    if name in (hits.SOURCE, caller.project.root.name):
        return ""
    return f"{os.path.normpath(name)}/" if os.path.exists(caller.project.root / name) else None
