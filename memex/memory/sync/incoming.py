"""Bringing a fetched commit into a bank, whose lock the caller holds.

Files are written before any is removed, and the merge is recorded last. Killed at any point, it leaves
what looks like edits by hand, which the next sync commits and merges again.
"""

import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memex import files
from memex.memory.storage import erasure, repair, tombstones
from memex.memory.storage.bank_folder import Bank
from memex.memory.storage.git import Git, GitError
from memex.memory.sync import identity, listing, merge
from memex.memory.sync.listing import Listing
from memex.memory.sync.remote import INCOMING, Remote
from memex.memory.sync.settings import SyncSettings

_ERASED = "sync-erased"


class Taken(NamedTuple):
    head: str
    """What the remote should hold."""
    received: int
    to_send: int
    left_out: tuple[str, ...]
    has_erased: bool


def take(bank: Bank, remote: Remote, settings: SyncSettings, *, has_incoming: bool) -> Taken:
    git = bank.git
    listed = partial(listing.of, git, settings=settings)
    theirs = listed(git.text("rev-parse", INCOMING) if has_incoming else "")
    identity.check(bank, identity.of(git, theirs, remote), remote)
    bank.commit_pending()
    has_erased = _erase(bank, theirs)
    incoming = git.text("rev-parse", INCOMING) if has_incoming else ""
    theirs = listed(incoming) if has_erased else theirs
    head, received = git.text("rev-parse", "HEAD"), 0
    if incoming and (base := _base(git, head, incoming)) != incoming:
        changes = merge.merge(_differing(git, listed(base), listed(head), theirs), partial(_union, bank))
        _write(bank, changes, theirs)
        repair.after_merge(bank)
        head, received = _record(git, [incoming] if base == head else [head, incoming]), len(changes)
    ours = listed(head)
    unlike = _unlike(ours, theirs)
    hidden = {path for path in unlike if ours.hides(path)}
    to_send = len(unlike - hidden)
    # If only files that each machine keeps for itself differ, nothing is pushed, or the two would push in turn.
    is_private = incoming and not to_send and ours.other != theirs.other
    left_out = tuple(sorted(hidden | (theirs.other.keys() - ours.other.keys())))
    return Taken(incoming if is_private else head, received, to_send, left_out, has_erased)


def _erase(bank: Bank, theirs: Listing) -> bool:
    """Rewrite both histories if either may hold an erased note. The same rewrite gives them common commits again."""
    blobs = {path: blob for path, blob in theirs.shared.items() if merge.is_tombstone(path)}
    contents = bank.git.objects(blobs.values())
    arrived = {path: contents[blob] for path, blob in blobs.items() if merge.is_erasure(contents[blob])}
    for path, data in arrived.items():
        if (text := merge.tombstone(data, bank.text(path).encode()).decode()) != bank.text(path):
            bank.write(path, text)
    stones = [stone for stone in tombstones.every(bank) if stone.erased]
    ids, done = "\n".join(stone.id for stone in stones).encode(), bank.local(_ERASED)
    if not stones or (len(arrived) == len(stones) and done.exists() and done.read_bytes() == ids):
        bank.commit("Keep what was forgotten elsewhere")
        return False
    erasure.erase(bank, stones, "Erase what was erased elsewhere")
    files.write_atomic(done, ids)
    return True


def _unlike(ours: Listing, theirs: Listing) -> set[str]:
    return {path for path, _ in ours.shared.items() ^ theirs.shared.items()}


def _differing(git: Git, base: Listing, ours: Listing, theirs: Listing) -> dict[str, merge.Versions]:
    # A file that became a link, or grew too large, has not been deleted.
    paths = [path for path in sorted(_unlike(ours, theirs)) if not (ours.hides(path) or theirs.hides(path))]
    sides = (base.shared, ours.shared, theirs.shared)
    contents = git.objects(side[path] for side in sides for path in paths if path in side)
    return {path: merge.Versions(*(contents.get(side.get(path, "")) for side in sides)) for path in paths}


def _write(bank: Bank, changes: Mapping[str, bytes | None], theirs: Listing) -> None:
    tracked = set(bank.git.records("ls-files", "-z"))
    added = []
    for path, data in changes.items():
        if data is not None:
            place = path if _is_free(bank, path, data, path in tracked) else merge.spare_path(path, data)
            bank.write(place, data)
            if place not in tracked and place in theirs.shared:
                added.append(f"100644 {theirs.shared[place]}\t{place}\0")
    # Left to `git add`, a file that this machine ignores would count as deleted here.
    bank.git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(added)))
    bank.apply({path: None for path, data in changes.items() if data is None})


def _is_free(bank: Bank, path: str, data: bytes, is_tracked: bool) -> bool:
    """A link, a folder or, where the disk ignores case, a file of almost that name can be in the way."""
    file, *folders = (bank.path / each for each in listing.with_folders(path))
    if file.is_symlink() or any(each.is_symlink() or each.is_file() for each in folders):
        return False
    return not file.exists() or (file.is_file() and (is_tracked or file.read_bytes() == data))


def _record(git: Git, parents: list[str]) -> str:
    git.run_on_files("add", "--all")
    tree = git.text("write-tree")
    commit = parents[0]
    if parents[1:] or tree != git.text("rev-parse", f"{commit}^{{tree}}"):
        options = [word for parent in parents for word in ("-p", parent)]
        commit = git.text("commit-tree", *options, "-m", "Merge what other machines wrote", tree)
    git.run("update-ref", "HEAD", commit)
    return commit


def _union(bank: Bank, base: str, ours: str, theirs: str) -> str:
    with tempfile.TemporaryDirectory(dir=bank.local("")) as folder:
        names = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, text in zip(names, (ours, base, theirs), strict=True):
            file.write_text(text, "utf-8", "replace")
        return bank.git.run("merge-file", "--union", "--stdout", *map(str, names)).decode()


def _base(git: Git, ours: str, theirs: str) -> str:
    try:
        return git.text("merge-base", ours, theirs)
    except GitError:  # banks that began apart
        return ""
