"""The files of a commit, and which of them may pass between machines."""

import os
import re
from typing import NamedTuple

from memex.errors import Refused
from memex.memory.storage import pages
from memex.memory.storage.bank_folder import (
    ARCHIVE,
    CORPORA,
    FORGOTTEN,
    HUBS,
    INBOX,
    LOGS,
    MANIFEST,
    NOTES,
    REPORTS,
    USAGE,
)
from memex.memory.storage.git import Git
from memex.memory.sync.settings import SyncSettings

_FOLDERS = (INBOX, NOTES, ARCHIVE, LOGS, FORGOTTEN, USAGE, REPORTS, HUBS, CORPORA)
_FILES = (MANIFEST, *pages.KINDS)
# Hidden files steer git and agents. A folder that holds HEAD can pass for a repository, with settings of its own.
_UNSAFE_NAME = re.compile(r"(?i)\.(?!gitkeep$).*|git~1.*|HEAD|.*~|.*\\.*|")
_LONGEST_NAME, _LONGEST_PATH = 240, 700
_MB = 1_000_000


class Listing(NamedTuple):
    shared: dict[str, str]
    """The blob of each plain file with a safe name, by path."""
    other: dict[str, str]
    """Links, submodules, hidden and huge files. Each machine keeps its own."""

    def hides(self, path: str) -> bool:
        return not self.other.keys().isdisjoint(with_folders(path))


def with_folders(path: str) -> list[str]:
    return [path.rsplit("/", depth)[0] for depth in range(path.count("/") + 1)]


def of(git: Git, commit: str, settings: SyncSettings) -> Listing:
    """Folder by folder, because a few small objects can stand for a billion paths."""
    found = Listing({}, {})
    level = {"": git.text("rev-parse", f"{commit}^{{tree}}")} if commit else {}
    entry = re.compile(rb"(?s)(\d+) ([^\0]*)\0(.{%d})" % (len(commit) // 2))
    count = 0
    while level:
        trees, inner = git.objects(level.values()), {}
        for folder, tree in level.items():
            for mode, name, binary_id in entry.findall(trees[tree]):
                if (count := count + 1) > settings.files:
                    raise Refused(f"The bank has over {settings.files:,} files. Raise [sync] files if that is right.")
                path, is_folder = folder + os.fsdecode(name), mode.endswith(b"40000")
                if b"/" in name or not is_safe(path, is_folder) or not (is_folder or mode.startswith(b"100")):
                    found.other[path] = binary_id.hex()
                elif is_folder:
                    inner[f"{path}/"] = binary_id.hex()
                else:
                    found.shared[path] = binary_id.hex()
        level = inner
    return _within_limits(git, found, settings)


def is_safe(path: str, is_folder: bool = False) -> bool:
    name = path.rpartition("/")[2]
    if path.casefold() in map(str.casefold, (*_FILES, *_FOLDERS)):
        return path in (_FOLDERS if is_folder else _FILES)
    fits = len(os.fsencode(name)) <= _LONGEST_NAME and len(os.fsencode(path)) <= _LONGEST_PATH
    return fits and name.isprintable() and not _UNSAFE_NAME.fullmatch(name)


def _within_limits(git: Git, found: Listing, settings: SyncSettings) -> Listing:
    asked = "".join(f"{blob}\n" for blob in found.shared.values()).encode()
    sizes = git.run("cat-file", "--batch-check=%(objectsize)", stdin=asked).split() if asked else []
    total = 0
    for path, size in zip(list(found.shared), map(int, sizes), strict=True):
        if size > settings.file_mb * _MB:
            found.other[path] = found.shared.pop(path)
        elif (total := total + size) > settings.bank_mb * _MB:
            raise Refused(f"The bank holds over {settings.bank_mb:,} MB. Raise [sync] bank_mb if that is right.")
    return found
