"""Run code in the sandbox and reply with a digest. Cancelling a call ends its processes."""

import os
import stat
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio

from memex.caller import Caller
from memex.errors import BadInput, NotFound, Refused
from memex.execute import languages, private_tmp
from memex.execute.batch import Batch, run_batch
from memex.execute.request import Request
from memex.execute.run import Executed, run_and_reply

T = TypeVar("T")


async def execute(
    caller: Caller, language: str, code: str, *, intent: str = "", timeout: float | None = None
) -> Executed:
    request = Request(languages.named(language), code, timeout=timeout)
    return await _in_thread(partial(run_and_reply, caller, request, intent=intent))


async def execute_file(
    caller: Caller,
    path: str | Path,
    *,
    language: str | None = None,
    code: str | None = None,
    intent: str = "",
    timeout: float | None = None,
) -> Executed:
    """Run `code` with FILE_PATH and FILE_CONTENT set, or without `code`, the file itself."""

    def work(cancel: threading.Event) -> Executed:
        file = _readable_file(caller, str(path))
        script = code if code and code.strip() else None
        chosen = languages.named(language or "") if language or script else languages.of_file(file)
        if chosen is None:
            raise BadInput(f"{path} is not a script. Give code that reads FILE_CONTENT, and its language.")
        return run_and_reply(caller, Request(chosen, script, file, timeout, source=str(path)), cancel, intent=intent)

    return await _in_thread(work)


async def batch(
    caller: Caller, commands: Sequence[tuple[str, str]], queries: Sequence[str] = (), *, timeout: float | None = None
) -> Batch:
    """Run labelled shell commands one after another, and digest them all within one budget."""
    requests = [Request(languages.SHELL, code, timeout=timeout, source=label) for label, code in commands]
    return await _in_thread(partial(run_batch, caller, requests, queries))


async def _in_thread(work: Callable[[threading.Event], T]) -> T:
    cancel, done = threading.Event(), threading.Event()

    def watched() -> T:
        try:
            return work(cancel)
        finally:
            done.set()

    try:
        # A limiter of its own, so that long runs never use up the threads that other calls share.
        return await anyio.to_thread.run_sync(watched, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
    finally:
        cancel.set()
        with anyio.move_on_after(2, shield=True):
            while not done.is_set():
                await anyio.sleep(0.01)


def _readable_file(caller: Caller, path: str) -> Path:
    if not path.strip() or "\0" in path:
        raise BadInput("The path is empty or not valid. Give the path of a file.")
    file = caller.cwd / os.path.expanduser(path)
    if ruling := caller.permissions.read(file):
        raise Refused(ruling.message)
    try:
        mode = file.stat().st_mode
    except OSError as error:
        if private_tmp.is_kept(file, caller.project.id):
            raise NotFound(f"{file} is only in the sandbox's private /tmp. Read it with memex_execute.") from None
        raise NotFound(f"{file}: {error.strerror}. Check the path; a relative one starts from {caller.cwd}.") from None
    # memex opens the file itself, so /proc/self/environ would be memex's own, secrets and all.
    if not stat.S_ISREG(mode) or file.resolve().is_relative_to("/proc"):
        raise BadInput(f"{file} is not an ordinary file. Give a file, or use memex_execute.")
    if not os.access(file, os.R_OK):
        raise BadInput(f"{file} cannot be read: permission denied. Check its mode.")
    return file
