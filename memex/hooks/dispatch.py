"""From a raw payload to a raw reply."""

import importlib
import json
import os
import signal
import sys
import time
from contextlib import redirect_stdout
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memex import config, hosts
from memex.errors import BadInput
from memex.hooks import quick
from memex.hooks.hook import Hook
from memex.hosts.events import EVENTS, Json, Reply
from memex.hosts.settings import HookSettings
from memex.session import faults, marks
from memex.text.budget import utf8

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CHORE_DELAY = 0.002
"""Time for the reply to be sent before another thread takes the interpreter."""
# Each event loads only its own handler.
_HANDLERS = {"pretooluse": "before", "posttooluse": "after", "failed": "after"}
_SECONDS = {"posttooluse": 55, "failed": 55, "precompact": 55}


def in_process(arguments: list[str], raw: bytes, *, has_screen: bool) -> bytes:
    """Handle the event in the hook's own process, giving up before the host would report a time-out."""
    event, platform = arguments[0].lower(), _platform(arguments)
    if event not in (*EVENTS, "failed") or platform not in hosts.IDS:
        problem = f"Use one of the events {', '.join(EVENTS)}, and one of the platforms {', '.join(hosts.IDS)}."
        print(f"memex: no hook `{' '.join(arguments)}`. {problem}", file=sys.stderr)
        raise BadInput(problem)
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_SECONDS.get(event, 8))
    with redirect_stdout(sys.stderr):
        reply = handle(arguments, raw, os.getpid())
        # A host waits for its start and end hooks, which have no use for the screen.
        if not has_screen and event not in ("sessionstart", "sessionend"):
            from memex.hooks import screen

            screen.save(hosts.get(platform))
    signal.alarm(0)
    if proof := os.environ.get("MEMEX_PROBE"):
        Path(proof).write_text(event)
    return reply


def handle(arguments: list[str], raw: bytes, pid: int, folder: str | None = None) -> bytes:
    """`pid` and `folder` are those of the hook's process."""
    name, host = arguments[0].lower(), hosts.get(_platform(arguments))
    started = time.monotonic()
    payload = {"script": raw.decode("utf-8", "replace")} if name == "failed" else _payload(raw)
    if payload is None or (event := host.parse(name, payload)) is None:
        return b""
    if name in ("sessionstart", "userpromptsubmit"):
        # For `doctor`, which says when a host's hooks have not fired.
        marks.renew("", "fired", host.id)
    if "--project" in arguments and _is_installed_for_user(host.id):
        return b""
    if folder and event.cwd == Path.cwd() and not event.payload.get("cwd"):
        event = replace(event, cwd=Path(folder))
    hook = Hook(host, event, arguments, pid)
    if not _is_switched_on(hook):
        return b""
    handlers = importlib.import_module(f"memex.hooks.{_HANDLERS.get(name, 'lifecycle')}")
    reply: Reply = getattr(handlers, name)(hook)
    if pid == os.getpid():
        _do_chores(hook, 0)
    # A hook that has given up on the server does the work itself, and counts it.
    elif hook.chores and time.monotonic() - started < quick.REPLY_SECONDS:
        _worker().submit(_do_chores, hook, _CHORE_DELAY)
    if reply == Reply():
        return b""
    # Half of a surrogate pair would make the reply invalid JSON for some hosts.
    deny, command, output, context = (utf8(text).decode() for text in astuple(reply)[:4])
    rendered = host.render(event, Reply(deny, command, output, context, reply.first_line))
    return b"" if rendered is None else json.dumps(rendered).encode()


@cache
def _worker() -> "Executor":
    """One thread, so that events are recorded in their order."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)


def _do_chores(hook: Hook, delay: float) -> None:
    time.sleep(delay)
    with faults.contained("hook's bookkeeping"):
        for chore in hook.chores:
            chore()


def _is_switched_on(hook: Hook) -> bool:
    # The user's permission mode must reach the server even where the rest is switched off.
    if hook.event.call.kind == "memex":
        return True
    # The gates are the user's, and neither a cloned repository nor the agent may lift them.
    return (config.load(HookSettings) if hook.event.name == "stop" else hook.settings(HookSettings)).enabled


def _platform(arguments: list[str]) -> str:
    return quick.option(arguments, "--platform") or hosts.DEFAULT


def _is_installed_for_user(platform: str) -> bool:
    """Then the user's hook gets this event too, and a project's need not."""
    from memex.install import receipts

    return bool(receipts.load().sharing(platform, None))


def _payload(raw: bytes) -> Json | None:
    try:
        payload = json.loads(raw.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return payload if isinstance(payload, dict) else None


class _TooSlow(BaseException):
    """Not an Exception, so that nothing on the way out takes it for a failure to contain."""


def _give_up(_signal: int, _frame: object) -> None:
    raise _TooSlow("the hook took too long, and let the call through")
