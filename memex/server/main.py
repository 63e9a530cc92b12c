"""The server's life: it serves stdio until the host closes it, signals it or dies."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import anyio
from anyio import to_thread

from memex import paths
from memex.hooks import quick
from memex.project import locate
from memex.server import allocator, chores, hook_socket
from memex.session import servers

_QUIET_START = 1.0
"""Seconds for the host to list the tools before anything else is loaded."""
_CHORE_SECONDS = 2.0


def serve(platform: str | None) -> NoReturn:
    allocator.share_one_heap()
    cwd = Path.cwd()
    with servers.announced(platform, locate(cwd)[0]):
        anyio.run(_serve, platform, cwd)
    _leave()


async def _serve(platform: str | None, cwd: Path) -> None:
    with _no_collection():
        from mcp.server.stdio import stdio_server

        from memex.server import handshake
        from memex.server.app import build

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
        if seen != before:
            await to_thread.run_sync(chores.catch_up, platform, cwd, abandon_on_cancel=True)


@contextmanager
def _no_collection() -> Iterator[None]:
    """The SDK makes a great many lasting objects as it loads, and sweeping them only delays the first answer."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _leave() -> NoReturn:
    servers.withdraw(os.getpid())
    sys.stderr.flush()
    os._exit(0)
