"""The files of a folder, as git would see them."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memex import db, paths, project
from memex.text.encoding import read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

NEVER = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"}
)
_Rules = Sequence[tuple[str, "GitIgnoreSpec"]]
_KEPT_FOLDERS = 2048
_SETTLED_SECONDS = 3.0
"""A disk's clock is coarse, so a folder that has just changed could change again and keep its times."""
_KEEP_TIMES = frozenset({"apfs", "hfs", "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"})
"""File systems that change a folder's times with its entries. FAT, network disks and a VM's shared folders may not."""

_device_keeps_times: dict[int, bool] = {}


class _Entries(NamedTuple):
    files: Sequence[str]
    links: Collection[str]
    """Those of `files` that are links."""
    folders: Sequence[str]
    markers: Collection[str]
    """The names in it that decide whether and how it is walked."""


def walk(folder: Path, in_repository: Callable[[Path], Iterable[str]] | None = None) -> Iterator[str]:
    """Paths of the files under `folder` that no ignore file excludes.

    Virtual environments and other worktrees are left out, and links to folders are not followed. The files of a
    repository further down come from `in_repository`, as paths from its root.
    """
    top, git_dir = project.locate(folder)
    rules: _Rules = []
    if git_dir:
        rules = [*_rules(top, paths.config_home() / "git/ignore"), *_rules(top, git_dir / "info/exclude")]
        for parent in reversed(folder.parents):
            if parent.is_relative_to(top):
                rules = [*rules, *_rules(parent, parent / ".gitignore")]
        # Whoever names an ignored folder wants what is in it.
        if any(_is_ignored(f"{above}/", rules) for above in (folder, *folder.parents)):
            rules = []
    data = os.path.realpath(paths.data_dir())
    pending = [(str(folder), rules)]
    while pending:
        current, rules = pending.pop()
        files, links, folders, markers = _entries(current)
        if current != str(folder) and ("pyvenv.cfg" in markers or (".git" in markers and is_worktree(Path(current)))):
            continue
        if in_repository and current != str(folder) and ".git" in markers:
            inner = (os.path.join(current, name) for name in in_repository(Path(current)))
            yield from (path for path in inner if not _is_ignored(path, rules))
            continue
        if ".gitignore" in markers:
            rules = [*rules, *_rules(Path(current), Path(current, ".gitignore"))]
        if rules or links:
            to_folders = set(filter(os.path.isdir, links))
            files = [path for path in files if path not in to_folders and not _is_ignored(path, rules)]
        yield from files
        pending += [(path, rules) for path in folders if path != data and not _is_ignored(f"{path}/", rules)]


def _entries(folder: str) -> _Entries:
    """Every search walks a project that is outside git, so a folder is read again only if it may have changed."""
    try:
        status = os.stat(folder)
        if time.time() - status.st_ctime > _SETTLED_SECONDS and _keeps_times(folder, status.st_dev):
            return _kept(folder, status.st_dev, status.st_ino, status.st_ctime_ns)
        return _read(folder)
    except OSError:
        return _Entries((), (), (), ())


def _keeps_times(folder: str, device: int) -> bool:
    """Asked once for each device, since the table of mounts takes longer to read than a folder."""
    if device not in _device_keeps_times:
        _device_keeps_times[device] = db.file_system(os.path.realpath(folder)) in _KEEP_TIMES
    return _device_keeps_times[device]


@lru_cache(maxsize=_KEPT_FOLDERS)
def _kept(folder: str, _device: int, _inode: int, _changed: int) -> _Entries:
    return _read(folder)


def _read(folder: str) -> _Entries:
    found = sorted(os.scandir(folder), key=lambda entry: entry.name)
    wanted = [entry for entry in found if entry.name not in NEVER]
    return _Entries(
        files=[entry.path for entry in wanted if not entry.is_dir(follow_symlinks=False)],
        links={entry.path for entry in wanted if entry.is_symlink()},
        folders=[entry.path for entry in wanted if entry.is_dir(follow_symlinks=False)],
        markers=[entry.name for entry in found if entry.name in ("pyvenv.cfg", ".git", ".gitignore")],
    )


def _rules(base: Path, file: Path) -> _Rules:
    try:
        lines = read_text(file).splitlines() if file.is_file() else []
    except OSError:
        return []
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    valid: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a pattern that it cannot use
            valid += GitIgnoreSpec.from_lines([line]).patterns
    return [(os.path.join(base, ""), GitIgnoreSpec(valid))]


def _is_ignored(path: str, rules: _Rules) -> bool:
    for base, spec in reversed(rules):
        if (
            path.startswith(base)
            and path != base
            and (verdict := spec.check_file(path[len(base) :]).include) is not None
        ):
            return verdict
    return False


def is_worktree(folder: Path) -> bool:
    """True of a further worktree of some repository, which would repeat all its files."""
    with suppress(OSError):
        return b"/worktrees/" in (pointer := (folder / ".git").read_bytes()) and b"/modules/" not in pointer
    return False
