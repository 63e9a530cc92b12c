"""The entry point of a hook's process, which always exits with 0.

It runs on every tool call, so it and `quick` import only what Python has built in. It dismisses the
call if no rule can apply, else hands it to a running server, else loads memex and handles it here.
"""

import os
import sys

from memex.hooks import quick

SERVED = ("pretooluse", "posttooluse", "userpromptsubmit")
"""The other events are rare. Some take long, and some must find the host among this process's ancestors."""


def main(arguments: list[str]) -> None:
    arguments = _event_first(arguments)
    try:
        if os.environ.get("MEMEX_DISABLE", "") not in ("", "0", "false"):
            _read(0)
        elif reply := _reply(arguments):
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
        # `os._exit` skips this, and a journal that only short-lived processes write to would grow for ever.
        if pool := sys.modules.get("memex.db_pool"):
            pool.close_idle()
    except BaseException as error:
        try:
            _load_site()
            from memex.session import faults

            faults.log(f"hook {arguments[0]}", error)
        except BaseException:
            pass
    os._exit(0)


def _event_first(arguments: list[str]) -> list[str]:
    for at, word in enumerate(arguments):
        if not word.startswith("-") and arguments[at - 1 : at] != ["--platform"]:
            return [word, *arguments[:at], *arguments[at + 1 :]]
    return ["", *arguments]


def _reply(arguments: list[str]) -> bytes:
    event, platform = arguments[0].lower(), quick.option(arguments, "--platform") or "claude-code"
    screen = quick.load_screen(platform)
    raw = _read(screen["payload_limit"] if screen else quick.PAYLOAD_LIMIT)
    if not os.environ.get("MEMEX_PROBE"):
        if (event and not raw) or (screen and quick.dismisses(screen, event, raw)):
            return b""
        try:
            if screen and event in SERVED and (reply := quick.ask_server(arguments, raw)) is not None:
                return reply
        except TimeoutError:
            arguments = [*arguments, quick.LATE]
    _load_site()
    from memex.hooks.dispatch import in_process

    return in_process(arguments, raw, has_screen=bool(screen))


def _read(limit: int) -> bytes:
    """All of stdin, or nothing past `limit`. It is drained either way, so that the host's write does not fail."""
    chunks, total = [], 0
    while not os.isatty(0) and (chunk := os.read(0, 1 << 20)):
        total += len(chunk)
        if total <= limit:
            chunks.append(chunk)
    return b"".join(chunks) if total <= limit else b""


def _load_site() -> None:
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
