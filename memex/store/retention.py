"""Deleting run logs that have expired, and the temporary files that killed processes leave behind."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memex import paths
from memex.errors import NotFound
from memex.store import refs, runs
from memex.store.settings import LogSettings

TEMP_PREFIX = "memex-run-"
DAY = 86_400.0
_FRESH_SECONDS = 600.0


@dataclass(frozen=True)
class Kept:
    ref: str
    started: float
    size: int
    is_active: bool = False


def expired(logs: Iterable[Kept], settings: LogSettings, now: float) -> list[str]:
    """The refs past the age limit, and the oldest ones past the size limit. The newest log stays, however large."""
    doomed, total = [], 0
    for position, log in enumerate(sorted(logs, key=lambda log: log.started, reverse=True)):
        total += log.size
        too_old = 0 < settings.days * DAY < now - log.started
        too_much = position > 0 and 0 < settings.total_mb * 1024**2 < total
        if (too_old or too_much) and not log.is_active:
            doomed.append(log.ref)
    return doomed


def kept_logs(now: float) -> Iterator[Kept]:
    parent = paths.data_dir() / "exec"
    for ref in runs.every_ref():
        with suppress(OSError):
            changed = (parent / ref).stat().st_mtime
            try:
                run = runs.load(ref)
                started, finished = float(run.started), run.finished
            except (NotFound, TypeError, ValueError):
                started, finished = changed, False
            size, written = _measure(str(parent / ref))
            # A run whose process was killed never finishes, so a log that is no longer written counts as finished.
            yield Kept(ref, min(started, changed), size, not finished and now - max(changed, written) < _FRESH_SECONDS)


def delete_logs(doomed: Iterable[str]) -> None:
    for ref in doomed:
        refs.retire([ref])
        remove_tree(paths.data_dir() / "exec" / ref)


def temp_parents() -> list[str]:
    """Where private temp folders are made, best first."""
    choices = (os.environ.get("TMPDIR", ""), "/tmp", "/var/tmp", "/dev/shm")
    return list(dict.fromkeys(os.path.realpath(folder) for folder in choices if os.path.isabs(folder)))


def left_in_tmp(project: str = "") -> Path:
    """Where what a project's runs left in a private /tmp is kept; without one, the folder of all those."""
    return paths.data_dir() / "tmp" / project


def remove_scraps(now: float) -> None:
    """Remove this user's private temp folders, and what is in the data folder's `tmp/`, once a day old."""
    places = [(left_in_tmp(), ""), *((Path(parent), TEMP_PREFIX) for parent in temp_parents())]
    for parent, prefix in places:
        with suppress(OSError):
            for name in [name for name in os.listdir(parent) if name.startswith(prefix)]:
                with suppress(OSError):
                    status = (parent / name).lstat()
                    if status.st_uid == os.geteuid() and now - status.st_mtime > DAY:
                        remove_tree(parent / name)
    with suppress(OSError):
        for left in list(left_in_tmp().glob("*/*")):
            # `tar` and `cp -p` set a file's mtime. Its ctime changes each time it is moved into a run's /tmp.
            if now - left.lstat().st_ctime > DAY:
                remove_tree(left)


def remove_tree(path: Path) -> None:
    """Remove what code left at `path`, read-only folders too, without following a link."""
    with suppress(OSError):
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            return
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
        if os.path.lexists(path):
            _unlock(str(path))
            shutil.rmtree(path, ignore_errors=True)


def _unlock(folder: str) -> None:
    with suppress(OSError):
        os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                _unlock(entry.path)


def _measure(top: str) -> tuple[int, float]:
    """The bytes in a folder, and when it was last written."""
    size, written, folders = 0, 0.0, [top]
    while folders:
        with suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                status = entry.stat(follow_symlinks=False)
                size, written = size + status.st_size, max(written, status.st_mtime)
                if stat.S_ISDIR(status.st_mode):
                    folders.append(entry.path)
    return size, written
