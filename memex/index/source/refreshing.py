"""Bringing the index of a project's files up to date, within a time limit."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from memex import files
from memex.code import splitting
from memex.code.languages import language_of
from memex.errors import StorageError
from memex.extract import sections
from memex.index import folders
from memex.index.source import listing, roles
from memex.index.source.roles import Role
from memex.index.source.store import Entry
from memex.index.source.tree import Tree, as_text, checksum_of
from memex.text.budget import utf8
from memex.text.secrets import is_secret_file, mask

SLICE = 1.0
"""Seconds of indexing in one transaction. Between two, another process gets its turn."""
_SHORTEST_SLICE = 0.2
_FILES_PER_SLICE = 2500
_LOCK_SECONDS = 1.5
_FEW_FILES = 500


def refresh(tree: Tree, seconds: float, progress: folders.Progress | None = None) -> None:
    """Index what is new or changed for about `seconds`, edits and source first, and drop what is gone."""
    deadline = time.monotonic() + seconds
    stamps = _look(tree)
    total = len(tree.pending)
    # Another process may be indexing, or the disk be full. What is there can still be searched.
    with suppress(StorageError, sqlite3.OperationalError):
        while tree.pending or tree.files.keys() - stamps.keys():
            with files.locked(tree.store.lock, timeout=_LOCK_SECONDS if seconds < 60 else 60):
                tree.store.renew_if_stale()
                _compare(tree, stamps)
                # Comparing takes longer in a larger project, so its slices grow too.
                longest = SLICE * max(1, len(stamps) // _FILES_PER_SLICE)
                until = time.monotonic() + max(_SHORTEST_SLICE, min(deadline - time.monotonic(), longest))
                tree.store.write(_entries(tree, stamps, until), tree.files.keys() - stamps.keys())
            _compare(tree, stamps)
            if progress:
                progress(max(0, total - len(tree.pending)), total)
            if time.monotonic() >= deadline:
                break
            time.sleep(0.01 * bool(tree.pending))  # a waiting process polls for the lock
    if tree.files.keys() - stamps.keys():
        tree.files = {path: file for path, file in tree.files.items() if path in stamps}


def _look(tree: Tree) -> dict[str, str]:
    """List the files, and find those that are pending. Gives the stamp of each that belongs in the index."""
    project = tree.caller.project
    # While git lists the files, those that are known already are checked.
    known = _stamps(tree.root, tree.store.files())
    listed = tree.listing.files
    if len(listed) == listing.MOST_FILES:
        tree.cut = [f"Only the first {len(listed):,} files of this project are searched."]
    tree.labels = folders.followed(project.id, project.root)
    tree.listed, wanted = _sorted_out(listed, tuple(tree.labels))
    stamps = {path: known[path] for path in wanted if path in known}
    stamps |= _stamps(tree.root, (path for path in wanted if path not in known))
    _compare(tree, stamps)
    # A hidden file is pending at every search. Ruling those out here spares the search a write.
    is_open = cache(lambda folder: not folder or tree.may_show(folder))
    is_few = len(tree.pending) <= _FEW_FILES
    for path in list(tree.pending):
        if not is_open(path.rpartition("/")[0]) or (is_few and not tree.may_show(path)):
            del stamps[path], tree.pending[path]
    return stamps


def _compare(tree: Tree, stamps: dict[str, str]) -> None:
    known = tree.files = tree.store.files()
    changed = [path for path, stamp in stamps.items() if path not in known or known[path].stamp != stamp]
    tree.pending = dict.fromkeys(sorted(changed, key=lambda path: (path not in known, roles.role_of(path))))


def _entries(tree: Tree, stamps: dict[str, str], until: float) -> Iterator[Entry]:
    for path in tree.pending:
        if tree.may_show(path):
            yield _entry(tree, path, stamps[path])
        else:
            del stamps[path]
        if time.monotonic() > until:
            return


def _entry(tree: Tree, path: str, stamp: str) -> Entry:
    role, size = roles.role_of(path), int(stamp.partition(":")[0])
    data = tree.data(path) if size <= roles.largest_indexed(path) else b""
    checksum = checksum_of(data)
    if (known := tree.files.get(path)) and (known.size, known.checksum) == (size, checksum):
        return Entry(path, stamp, checksum, role, size, None)
    tree.indexed.append(path)
    text = mask(written := as_text(data), is_source=roles.is_code(path))
    if role is Role.OTHER and language_of(path, text):
        role = roles.role_of_code(path)
    if role is Role.DOCS:
        passages = splitting.split_file(path, text)
    elif role is Role.OTHER:
        passages = sections.assemble(text, [], size=sections.PASSAGE // 2)
    else:
        passages = splitting.split_for_ranking(path, text)
    return Entry(path, stamp, checksum, role, size, passages if text else [], text != written)


def _stamps(root: str, paths: Iterable[str]) -> dict[str, str]:
    """The state of each regular file. The change time catches an edit that put the modification time back."""
    found = {}
    for path in paths:
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return found


@lru_cache(maxsize=2)
def _sorted_out(listed: tuple[str, ...], labelled: tuple[str, ...]) -> tuple[Sequence[str], Sequence[str]]:
    """The files that may hold text, and those of them that belong in this index."""
    texts, documents = list(filter(_is_wanted, listed)), set(labelled)
    # A document that the user has indexed is ranked with the other documents, and not a second time here.
    return texts, [path for path in texts if path not in documents or roles.is_code(path)]


@lru_cache(maxsize=listing.MOST_FILES)
def _is_wanted(path: str) -> bool:
    return roles.is_readable_text(path) and not is_secret_file(path) and utf8(path).decode() == path
