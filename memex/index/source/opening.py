"""Giving a use case the project's files. A server goes on indexing afterwards, while no call needs it."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from memex.access import Hidden
from memex.caller import Caller
from memex.errors import CorruptDatabase, MemexError
from memex.index.folders import Progress
from memex.index.source import refreshing, store
from memex.index.source.listing import Listing
from memex.index.source.tree import Tree

T = TypeVar("T")

SECONDS = 4.0
"""How long one call indexes before it answers from what is ready."""
_PAUSE = 0.05

_finishing: dict[str, threading.Thread] = {}
"""By the project's root."""
_calls: list[Caller] = []
"""The calls that are running now. Indexing in the background waits for them."""


def using(caller: Caller, work: Callable[[Tree], T], hidden: Hidden | None = None, listing: Listing | None = None) -> T:
    """Run `work` on the caller's project, once it is indexed or a few seconds have passed."""

    def refreshed(tree: Tree) -> T:
        refreshing.refresh(tree, refreshing.SLICE if tree.root in _finishing else SECONDS)
        result = work(tree)
        if not caller.shell and tree.pending:
            _finish_later(caller, tree.root)
        return result

    _calls.append(caller)
    try:
        return _repairing(caller, refreshed, hidden, listing)
    finally:
        _calls.remove(caller)


def index_all(caller: Caller, progress: Progress | None = None) -> Tree:
    """Index every file, however long it takes. The result's store is closed."""

    def work(tree: Tree) -> Tree:
        refreshing.refresh(tree, float("inf"), progress)
        return tree

    return _repairing(caller, work)


def _repairing(
    caller: Caller, work: Callable[[Tree], T], hidden: Hidden | None = None, listing: Listing | None = None
) -> T:
    def attempt() -> T:
        with store.opened(caller.project) as index:
            result = work(tree := Tree(caller, index, hidden or Hidden(caller), listed))
            tree.keep_outlines()
            return result

    with closing(listing or Listing(caller.project)) as listed:
        try:
            return attempt()
        except (CorruptDatabase, sqlite3.DatabaseError):
            store.forget(caller.project.id)
            return attempt()


def _finish_later(caller: Caller, root: str) -> None:
    def step(tree: Tree) -> bool:
        refreshing.refresh(tree, refreshing.SLICE)
        return bool(tree.pending and tree.indexed)

    def finish() -> None:
        try:
            with suppress(MemexError, OSError):
                while bool(_calls) or _repairing(caller, step):
                    time.sleep(_PAUSE * bool(_calls))
        finally:
            del _finishing[root]

    thread = threading.Thread(target=finish, daemon=True)
    if _finishing.setdefault(root, thread) is thread:
        thread.start()
