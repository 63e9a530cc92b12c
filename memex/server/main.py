"""Running the server: it serves stdio until the host closes it, signals it or dies."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import anyio
from anyio import to_thread

from memex import paths
from memex.hooks import quick
from memex.project import locate
from memex.server import chores, hook_socket
from memex.session import servers

_QUIET_START = 1.0
"""Seconds for the host to list the tools before anything else is loaded."""
_CHORE_SECONDS = 2.0
_GARBAGE_THRESHOLD = 10_000
"""New objects between two collections: more than a search holds at once. Python's own is far lower."""
_M_ARENA_MAX = -8


def serve(platform: str | None) -> NoReturn:
    share_one_heap()
    cwd = Path.cwd()
    with servers.announced(platform, locate(cwd)[0]):
        anyio.run(_serve, platform, cwd)
    _leave()


def share_one_heap() -> None:
    """Call it before any thread starts.

    glibc gives each thread a heap of its own and seldom shrinks one. SQLite's page caches are filled by whichever
    thread has the call, so in time every heap would grow to hold them.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


async def _serve(platform: str | None, cwd: Path) -> None:
    # The SDK makes many lasting objects as it loads, and collecting garbage among them delays the first answer.
    gc.disable()
    from mcp.server.stdio import stdio_server

    from memex.server import handshake
    from memex.server.app import build

    gc.freeze()
    gc.set_threshold(_GARBAGE_THRESHOLD)
    gc.enable()
    server = build(platform, cwd)
    hook_socket.listen()
    async with stdio_server() as (incoming, outgoing):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_until_signalled, tasks.cancel_scope)
            tasks.start_soon(_until_orphaned, tasks.cancel_scope)
            tasks.start_soon(_do_chores, platform, cwd)
            onward, relayed = anyio.create_memory_object_stream[handshake.Message]()
            tasks.start_soon(handshake.relay, incoming, onward)
            await server.run(relayed, outgoing, server.create_initialization_options())
            tasks.cancel_scope.cancel()
        # Cancelling has ended every run. The SDK would now wait for a thread that is still reading stdin.
        await anyio.sleep(0.05)
        _leave()


async def _until_signalled(scope: anyio.CancelScope) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        await anext(signals)
    scope.cancel()


async def _until_orphaned(scope: anyio.CancelScope) -> None:
    """Another process may hold stdin open after the host has died."""
    parent = os.getppid()
    while os.getppid() == parent:
        await anyio.sleep(1)
    scope.cancel()


async def _do_chores(platform: str | None, cwd: Path) -> None:
    await anyio.sleep(_QUIET_START)
    await to_thread.run_sync(chores.settle_in, platform, cwd, abandon_on_cancel=True)
    seen = 0
    while True:
        before, seen = seen, quick.stamp(str(paths.data_dir() / "exec"))
        await anyio.sleep(_CHORE_SECONDS)
        await to_thread.run_sync(chores.release_deleted, abandon_on_cancel=True)
        if seen != before:
            await to_thread.run_sync(chores.catch_up, platform, cwd, abandon_on_cancel=True)


def _leave() -> NoReturn:
    servers.withdraw(os.getpid())
    # `os._exit` skips this, and would leave each database's journal on the disk.
    if pool := sys.modules.get("memex.db_pool"):
        pool.close_idle()
    sys.stderr.flush()
    os._exit(0)
