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
from memex.memory.storage import erasure, repair, tombstones, writing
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
    received: int = 0
    to_send: int = 0
    left_out: tuple[str, ...] = ()
    has_erased: bool = False


def take(bank: Bank, remote: Remote, settings: SyncSettings, *, has_incoming: bool) -> Taken:
    git = bank.git
    listed = partial(listing.of, git, settings=settings)
    theirs = listed(_commit(git, INCOMING) if has_incoming else "")
    identity.check(bank, identity.of(git, theirs, remote), remote)
    bank.commit("Keep what was pending")
    has_erased = _erase(bank, theirs)
    incoming = _commit(git, INCOMING) if has_incoming else ""
    theirs = listed(incoming) if has_erased else theirs
    head, received = _commit(git, "HEAD"), 0
    if incoming and (base := _base(git, head, incoming)) != incoming:
        changes = merge.merge(_differing(git, listed(base), listed(head), theirs), partial(_union, bank))
        received = _write(bank, changes, theirs)
        repair.after_merge(bank)
        head = _record(git, [incoming] if base == head else [head, incoming])
    ours = listed(head)
    unlike = _unlike(ours, theirs)
    hidden = {path for path in unlike if ours.hides(path)}
    to_send = len(unlike - hidden)
    # Otherwise two machines would take turns at committing a file that only one of them keeps.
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
    writing.tidy(bank)
    erasure.remove_mentions(bank, stones)
    bank.commit("Erase what was erased elsewhere")
    erasure.erase(bank, stones)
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


def _write(bank: Bank, changes: Mapping[str, bytes | None], theirs: Listing) -> int:
    tracked = set(os.fsdecode(bank.git.run("ls-files", "-z")).split("\0"))
    added = []
    for path, data in changes.items():
        if data is not None:
            place = path if _is_free(bank, path, data, path in tracked) else merge.spare_path(path, data)
            bank.write(place, data)
            if place not in tracked and place in theirs.shared:
                added.append(f"100644 {theirs.shared[place]}\t{place}\0")
    # Left to `git add`, a file that this machine ignores would count as deleted here.
    bank.git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(added)))
    for path, data in changes.items():
        if data is None:
            (bank.path / path).unlink(missing_ok=True)
    return len(changes)


def _is_free(bank: Bank, path: str, data: bytes, is_tracked: bool) -> bool:
    """A link, a folder or, where the disk ignores case, a file of almost that name can be in the way."""
    file, *folders = (bank.path / each for each in listing.with_folders(path))
    if file.is_symlink() or any(each.is_symlink() or each.is_file() for each in folders):
        return False
    return not file.exists() or (file.is_file() and (is_tracked or file.read_bytes() == data))


def _record(git: Git, parents: list[str]) -> str:
    git.run_on_files("add", "--all")
    tree = git.run("write-tree").decode().strip()
    commit = parents[0]
    if parents[1:] or tree != _commit(git, f"{commit}^{{tree}}"):
        options = [word for parent in parents for word in ("-p", parent)]
        commit = git.run("commit-tree", *options, "-m", "Merge what other machines wrote", tree).decode().strip()
    git.run("update-ref", "HEAD", commit)
    return commit


def _union(bank: Bank, base: str, ours: str, theirs: str) -> str:
    with tempfile.TemporaryDirectory(dir=bank.local("")) as folder:
        names = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, text in zip(names, (ours, base, theirs), strict=True):
            file.write_text(text, "utf-8", "replace")
        return bank.git.run("merge-file", "--union", "--stdout", *map(str, names)).decode()


def _commit(git: Git, name: str) -> str:
    return git.run("rev-parse", "--verify", name).decode().strip()


def _base(git: Git, ours: str, theirs: str) -> str:
    try:
        return git.run("merge-base", ours, theirs).decode().strip()
    except GitError:  # banks that began apart
        return ""
