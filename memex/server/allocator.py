"""Keeping a long-lived server's resident memory near what it uses."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts.

    glibc gives each thread a heap of its own and seldom shrinks one. SQLite's page caches are filled by whichever
    thread has the call, so in time every heap would grow to hold them.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
