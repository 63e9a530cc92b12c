"""Which MCP servers are running, and for which agent.

A server announces itself in `run/<pid>.json`. A hook belongs to the same agent if the process that
started the server is among the hook's own ancestors. The hook then leaves what only it is told (the
permission mode, the session, the folder) in `run/<pid>.calls` for the call that is about to arrive.
"""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from memex import files, paths
from memex.errors import StorageError
from memex.session import processes

VERSION = 1
_CALLS_KEPT = 16


@dataclass(frozen=True)
class Server:
    pid: int
    started: float
    owner: int
    platform: str | None
    root: str


@dataclass(frozen=True)
class Circumstances:
    session: str = ""
    mode: str = ""
    cwd: str = ""


@contextmanager
def announced(platform: str | None, root: Path) -> Iterator[None]:
    me = psutil.Process()
    with suppress(OSError, psutil.Error):
        paths.private_dir("run")
        running()
        server = Server(
            me.pid, me.create_time(), host.pid if (host := processes.find_host()) else 0, platform, str(root)
        )
        files.write_atomic(_file(me.pid, "json"), json.dumps({"version": VERSION, **vars(server)}).encode())
    try:
        yield
    finally:
        withdraw(me.pid)


def withdraw(pid: int) -> None:
    for ending in ("json", "sock", "calls", "lock"):
        with suppress(OSError):
            _file(pid, ending).unlink()


def running() -> list[Server]:
    """The live servers. What dead ones left behind is removed."""
    servers = []
    for file in (paths.data_dir() / "run").glob("[0-9]*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(file.read_bytes())
            server = Server(*(stored[field.name] for field in dataclasses.fields(Server)))
            if _is_alive(server):
                servers.append(server)
            else:
                withdraw(int(file.stem))
    return servers


def serving(hook_pid: int, platform: str, root: Path, *, shared: bool = False) -> list[Server]:
    """The servers of the agent that started the hook `hook_pid`. A `shared` one serves all of its host's agents."""
    servers = [server for server in running() if server.platform in (platform, None)]
    for ancestor in processes.ancestors(hook_pid) if servers else ():
        if own := [server for server in servers if server.owner == ancestor.pid]:
            return own
    # A server that was configured by hand may have any launcher as its owner, so it is matched by its project.
    return [server for server in servers if (shared if server.platform else server.root == str(root))]


def tell(server: Server, tool: str, arguments: Mapping[str, object], circumstances: Circumstances) -> None:
    with suppress(OSError, StorageError), files.locked(_file(server.pid, "lock"), timeout=1):
        calls = [*_calls(server.pid), [_key(tool, arguments), *dataclasses.astuple(circumstances)]]
        files.write_atomic(_file(server.pid, "calls"), json.dumps(calls[-_CALLS_KEPT:]).encode())


def told(tool: str, arguments: Mapping[str, object]) -> Circumstances:
    """What a hook told this server about this call, or else about the latest one."""
    calls, key = _calls(os.getpid()), _key(tool, arguments)
    matching = [call for call in calls if call[0] == key] or calls
    return Circumstances(*matching[-1][1:4]) if matching else Circumstances()


def _is_alive(server: Server) -> bool:
    try:
        process = psutil.Process(server.pid)
        # Setting the clock shifts the start time that psutil works out.
        return abs(process.create_time() - server.started) < 60 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _calls(pid: int) -> list[list[str]]:
    try:
        return list(json.loads(_file(pid, "calls").read_bytes()))
    except (OSError, ValueError):
        return []


def _key(tool: str, arguments: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps([tool, arguments], sort_keys=True).encode()).hexdigest()[:16]


def _file(pid: int, ending: str) -> Path:
    return paths.data_dir() / "run" / f"{pid}.{ending}"
