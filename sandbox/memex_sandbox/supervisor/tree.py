"""Finding, measuring and ending the processes of a run."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil

from . import MARK

_UNREADABLE = (psutil.Error, OSError, SystemError)
"""On macOS, psutil raises SystemError for some processes that it may not read or that have just ended."""


def members(supervisor: int, mark: str) -> list[psutil.Process]:
    """Every process of the run. On Linux they are all below its supervisor; elsewhere a daemon is known by `mark`.

    macOS shows no environment for Apple's own programs, so one of those is found only while it is in the tree.
    """
    try:
        below = psutil.Process(supervisor).children(recursive=True)
    except _UNREADABLE:
        below = []
    return below if sys.platform == "linux" else list({*below, *marked(mark)})


def marked(mark: str) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(*_UNREADABLE):
            process = psutil.Process(pid)
            if process.environ().get(MARK) == mark:
                found.append(process)
    return found


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(*_UNREADABLE):
            # A whole group dies at once, which outruns a program that forks as fast as it can.
            if (group := os.getpgid(process.pid)) != os.getpgrp() and process.is_running():
                os.killpg(group, signal.SIGKILL)
            process.kill()


def uses_more_than(processes: list[psutil.Process], limit: int) -> bool:
    """Whether the memory really in use passes `limit`. Reserved address space does not count."""
    if _total(processes, lambda process: process.memory_info().rss) <= limit:
        return False
    # Resident size counts shared pages once for each process. The exact figure is slow to get.
    return len(processes) == 1 or _total(processes, _own_memory) > limit


def _own_memory(process: psutil.Process) -> int:
    try:
        usage = process.memory_full_info()
    except psutil.AccessDenied:
        return process.memory_info().rss
    return int(getattr(usage, "pss", usage.uss))


def _total(processes: list[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(*_UNREADABLE):
            total += measure(process)
    return total
