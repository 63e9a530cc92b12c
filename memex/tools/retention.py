"""Keeping the data folder within its limits, as a side effect of using it."""

import os
import time
from contextlib import suppress

from memex import config, files, paths
from memex.errors import MemexError
from memex.store import retention
from memex.store.settings import LogSettings

_STAMP = "next-sweep"
"""An empty file whose time is when the next sweep is due."""
_LONGEST_PAUSE = 3600.0
_PAUSE_PER_SECOND_SPENT = 500


def sweep_if_due(*, added: int = 0) -> None:
    """Sweep if it is time, or if `added` new bytes of log are enough to matter. It never raises."""
    with suppress(OSError, MemexError):
        try:
            wait = (paths.data_dir() / _STAMP).stat().st_mtime - time.time()
        except FileNotFoundError:
            wait = 0
        if not 0 < wait <= _LONGEST_PAUSE or added * 64 > config.load(LogSettings).total_mb * 1024**2 > 0:
            with files.locked(paths.data_dir() / "sweep.lock", timeout=0):
                sweep()


def sweep() -> int:
    """Delete expired logs, their part of the index, and stale temporary files. The number of logs deleted."""
    now, before = time.time(), time.thread_time()
    doomed = retention.expired(retention.kept_logs(now), config.load(LogSettings), now)
    retention.remove_scraps(now)
    # A small store is swept often and a large one seldom, so that sweeping is never a noticeable cost.
    pause = min(_LONGEST_PAUSE, (time.thread_time() - before) * _PAUSE_PER_SECOND_SPENT)
    retention.delete_logs(doomed)
    if doomed and (paths.data_dir() / "kb.sqlite").exists():
        from memex import kb

        if kb.forget_expired_runs():
            kb.compact()
    files.append_private(paths.data_dir() / _STAMP, b"")
    os.utime(paths.data_dir() / _STAMP, (now, now + pause))
    return len(doomed)
