"""Answering a hook without loading memex, with built-in modules only (see `client`).

There are two ways: the screen, which is a saved summary of the rules and settings, shows that the event needs nothing;
or a running server handles the event.
"""

import _json
import marshal
import os
import sys
import time

from memex import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any

    Screen = dict[str, Any]

PROTOCOL = 1
PAYLOAD_LIMIT = 256 * 1024**2
GREETING_SECONDS = 0.15
"""A server that takes longer to say hello is taken to be stuck."""
REPLY_SECONDS = 1.5
"""After this long, the hook does the work itself, with `LATE` among its arguments."""
LATE = "--late"
RECAP_DUE = "recap-due"
"""A file in `run/`. While it is fresh, some conversation waits for a recap, and no result is dismissed."""
_RECAP_NANOSECONDS = 600 * 10**9
_LARGEST_SERVED = 1024**2
_LONGEST_ADDRESS = 100
_SEPARATORS = bytes(byte if byte < 128 and (chr(byte).isalnum() or byte == 95) else 32 for byte in range(256))
_PLACES = ("HOME", "XDG_CONFIG_HOME")


class _JsonOptions:
    """What `json` would pass to its C scanner. Importing `json` itself takes as long as starting Python."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def option(arguments: list[str], name: str) -> str:
    for index, argument in enumerate(arguments):
        if argument == name and arguments[index + 1 :]:
            return arguments[index + 1]
        if argument.startswith(f"{name}="):
            return argument[len(name) + 1 :]
    return ""


def run_dir() -> str:
    """`run/` in the data folder, as `memex.paths` finds it."""
    home = os.environ.get("MEMEX_HOME")
    if not home:
        shared = os.environ.get("XDG_DATA_HOME", "")
        home = f"{shared if shared.startswith('/') else '~/.local/share'}/memex"
    return os.path.join(os.path.expanduser(home), "run")


def identity() -> str:
    """The code and the folders in use. A screen or a server is trusted only if it has the same."""
    places = [os.environ.get(name, "") for name in _PLACES]
    return ascii([PROTOCOL, __version__, sys.version_info[:2], __file__, stamp(__file__), places])


def stamp(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_size


def words(text: str) -> set[str]:
    return set(text.encode("ascii", "replace").translate(_SEPARATORS).decode().split())


def load_screen(platform: str) -> "Screen | None":
    """What `memex.hooks.screen` saved, unless something that it was made from has changed."""
    try:
        screen: Screen = marshal.loads(_contents(f"{run_dir()}/screen-{platform}"))
        if screen["identity"] == identity() and all(stamp(path) == then for path, then in screen["sources"].items()):
            return screen
    except (EOFError, ValueError, TypeError, KeyError):
        pass
    return None


def dismisses(screen: "Screen", event: str, raw: bytes) -> bool:
    """Whether a full look at this event would certainly do nothing."""
    if event in screen["idle_events"]:
        return True
    if event == "failed":
        return _is_small(os.fstat(1).st_size, screen, os.getcwd())
    if event not in ("pretooluse", "posttooluse"):
        return False
    try:
        payload = _json.make_scanner(_JsonOptions())(raw.decode().lstrip(), 0)[0]  # type: ignore[arg-type]
        name, arguments = payload[screen["tool_key"]], payload[screen["input_key"]]
        kind = screen["tools"].get(name, "memex" if "memex_" in name else "other")
        command = words(arguments["command"]) if kind == "shell" else set()
        if event == "pretooluse":
            in_background = any(value is True and "background" in key for key, value in arguments.items())
            triggered = any(command.intersection(screen["triggers"].get(word, "").split()) for word in command)
            is_delegated = bool(command and payload.get("agent_id"))
            is_idle = kind in screen["idle_before"] and screen["marker"] not in raw
            return is_idle and not (in_background or triggered or is_delegated)
        if time.time_ns() - stamp(f"{run_dir()}/{RECAP_DUE}") < _RECAP_NANOSECONDS:
            return False
        if kind == "memex":
            return True
        if kind in ("edit", "todo") or any(sign in raw for sign in screen["signs"]):
            return False
        # `watch` names the programs that failed lately. If one passes now, the recap must drop its failure.
        watched = _contents(f"{run_dir()}/watch").decode().split() if command else ()
        size = _text_size(payload[screen["output_key"]]) if screen["output_key"] in payload else len(raw)
        if command.isdisjoint(watched) and _is_small(size, screen, payload.get("cwd") or os.getcwd()):
            tally(payload.get("session_id") or payload.get("sessionId") or "", size)
            return True
    except Exception:
        pass
    return False


def tally(session: str, size: int) -> None:
    """Count output that the agent got whole. It waits in a file, since a database is too slow to open here."""
    try:
        descriptor = os.open(_tally_file(session), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with open(descriptor, "wb", buffering=0) as file:
            file.write(b"%d\n" % size)
    except OSError:
        pass


def take_tally(session: str) -> int:
    taken = f"{_tally_file(session)}.{os.urandom(4).hex()}"
    try:
        os.rename(_tally_file(session), taken)
        sizes = _contents(taken).split()
        os.unlink(taken)
    except OSError:
        return 0
    return sum(int(size) for size in sizes if size.isdigit())


def ask_server(arguments: list[str], raw: bytes) -> bytes | None:
    """The reply of a running server, or None if this process must work it out. TimeoutError if it stalls."""
    import _socket

    # Huge output takes longer to digest than a server is waited for.
    if len(raw) > _LARGEST_SERVED:
        return None
    try:
        names = [name for name in os.listdir(run_dir()) if name.endswith(".sock")]
    except OSError:
        return None
    hello = f"{identity()}\n".encode()
    for name in sorted(names, key=lambda name: -stamp(f"{run_dir()}/{name}")):
        link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        is_greeted = False
        try:
            link.settimeout(GREETING_SECONDS)
            link.connect(address(name))
            # Nothing is sent before the greeting, so a server that wakes late never acts on the call too.
            if is_greeted := link.recv(len(hello) + 1) == hello:
                return _exchange(link, arguments, raw)
        except TimeoutError:
            if is_greeted:
                raise
            return None
        except OSError:
            continue
        finally:
            link.close()
    return None


def address(name: str) -> str:
    """The socket `name` in `run/`, by a shorter way if its own path is more than a socket address holds."""
    path = f"{run_dir()}/{name}"
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        return path
    return f"/proc/self/fd/{os.open(run_dir(), os.O_RDONLY)}/{name}"


def _exchange(link: "socket", arguments: list[str], raw: bytes) -> bytes | None:
    deadline, reply = time.monotonic() + REPLY_SECONDS, b""
    link.settimeout(REPLY_SECONDS)
    link.sendall(marshal.dumps((arguments, raw, os.getpid(), os.getcwd(), dict(os.environ))))
    link.shutdown(1)
    while not reply.endswith(b"\0"):
        link.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (part := link.recv(1 << 16)):
            return None
        reply += part
    return reply[:-1]


def _tally_file(session: str) -> str:
    return f"{run_dir()}/tally-{'-'.join(sorted(words(session)))[:100]}"


def _text_size(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_text_size, value.values() if isinstance(value, dict) else value))
    return len(value.encode(errors="replace")) if isinstance(value, str) else 0


def _is_small(size: int, screen: "Screen", folder: str) -> bool:
    if size > screen["threshold"]:
        return False
    while b"threshold" not in _contents(f"{folder}/.memex.toml").replace(b"\0", b""):
        if folder == (folder := os.path.dirname(folder)):
            return True
    return False


def _contents(path: str) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(1 << 20) or b""
    except OSError:
        return b""
