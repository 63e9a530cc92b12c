"""Expiring logs and shrinking the index when that is due. memex has no daemon, so its commands call this."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from memex import config, files, paths
from memex.errors import MemexError
from memex.store import retention
from memex.store.settings import LogSettings

_UNTIDY = "index-untidy"
"""Exists from when logs expire until the index has given back their space."""
_LONGEST_PAUSE = 3600.0
_PAUSE_PER_SECOND_SPENT = 500


def sweep_if_due() -> None:
    """Expire logs, and shrink the index. That may wait for the database, so call it where no reply is waiting."""
    expire_logs_if_due()
    if os.path.exists(paths.data_dir() / _UNTIDY):
        _if_due("next-tidy", _tidy_index)


def expire_logs_if_due(*, added: int = 0) -> None:
    """Expire logs if it is time, or if `added` new bytes of log are enough to matter."""
    with suppress(MemexError):
        _if_due("next-sweep", _expire_logs, now=added * 64 > config.load(LogSettings).total_mb * 1024**2 > 0)


def _if_due(name: str, work: Callable[[], None], *, now: bool = False) -> None:
    """The mtime of the empty file `name` says when `work` is next due. The longer it took, the longer the pause."""
    stamp = paths.data_dir() / name
    with suppress(OSError):
        if not now and 0 < stamp.stat().st_mtime - time.time() <= _LONGEST_PAUSE:
            return
    with suppress(OSError, MemexError), files.locked(stamp, timeout=0):
        before = time.thread_time()
        work()
        due = time.time() + min(_LONGEST_PAUSE, (time.thread_time() - before) * _PAUSE_PER_SECOND_SPENT)
        os.utime(stamp, (due, due))


def _expire_logs() -> None:
    now = time.time()
    doomed = retention.expired(retention.kept_logs(now), config.load(LogSettings), now)
    retention.delete_logs(doomed)
    retention.remove_scraps(now)
    if doomed and (paths.data_dir() / "kb.sqlite").exists():
        files.append_private(paths.data_dir() / _UNTIDY, b"")


def _tidy_index() -> None:
    from memex import index

    index.forget_expired_runs()
    index.compact()
    (paths.data_dir() / _UNTIDY).unlink()
