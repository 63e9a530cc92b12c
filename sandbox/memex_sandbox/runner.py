"""Running one job: its output is passed on as it comes, and a limit or a cancel ends its whole process tree."""

import marshal
import os
import selectors
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Self

from memex_sandbox.backend import Backend, Launch
from memex_sandbox.limits import TICK, Limits, Stop, Watch
from memex_sandbox.policy import Policy
from memex_sandbox.supervisor import MARK, VERSION, forbidden

Sink = Callable[[bytes], object]

_START = "import sys; sys.path.append(sys.argv[2]); from supervisor.main import main; main()"
_CHUNK = 1 << 16
_THREADS_PER_PROCESS = 8
_LONGEST_CLEANUP = 15.0
_KILLED = 137


class SandboxError(Exception):
    """The program could not be started."""


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: bytes = b""
    """All the input there is. There is no terminal, so a prompt meets the end of the file at once."""
    limits: Limits = field(default_factory=Limits)
    scratch: Path | None = None
    """A folder that the caller removes afterwards. It is removed for a caller that dies first."""
    forbidden: Sequence[Path] = ()
    """Absent files that are removed as soon as the program is seen to have made them."""
    reserved: Sequence[Path] = ()
    """Absent paths that get another name at the end of the run, if they have been made by then."""
    urgent: Sequence[Path] = ()
    """Those of the reserved paths that get it as soon as they are seen."""
    harmless: bytes = b""
    """A regular expression. A reserved file keeps its name while the whole of its content matches."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """As a shell reports it: 128 plus the number of a fatal signal."""
    stopped: Stop | None = None
    lingered: bool = False
    """The program exited by itself and left processes running, which were ended."""
    removed: Sequence[Path] = ()
    """Those of the job's forbidden files that it made."""
    set_aside: Sequence[Path] = ()
    """Where the job's reserved paths that were made are now."""


class Runner:
    """Runs one job. It gets ready in the background, so make it first and work out the job meanwhile.

    When its `with` block ends, or this process dies, none of the job's processes is left.
    """

    def __init__(self) -> None:
        self._mark = os.urandom(8).hex()
        self._is_unsettled = False
        self._channel, far_end = socket.socketpair()
        with far_end:
            try:
                self._supervisor = _start_supervisor(far_end.fileno())
            except OSError as error:
                self._channel.close()
                raise SandboxError(f"{sys.executable}: {error.strerror}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        with self._channel, self._supervisor:
            _hang_up(self._channel)
            if self._is_unsettled:
                _recover(self._supervisor, self._mark)

    def run(
        self,
        job: Job,
        stdout: Sink,
        stderr: Sink | None = None,
        *,
        confined: tuple[Backend, Policy] | None = None,
        cancel: threading.Event | None = None,
    ) -> Outcome:
        if cancel and cancel.is_set():
            return Outcome(_KILLED, "cancel")
        launch = confined[0].launch(confined[1], job.argv, job.cwd) if confined else Launch(job.argv)
        plan = _plan(job, launch, self._mark)
        self._is_unsettled = True
        with suppress(ConnectionError):
            self._channel.sendall(len(plan).to_bytes(8) + plan)
        watch = Watch(job.limits, self._supervisor.pid, self._mark, cancel)
        report = _pump(self._supervisor, self._channel, job.stdin, (stdout, stderr or stdout), watch)
        self._is_unsettled = False
        if not report:
            _recover(self._supervisor, self._mark)
            reserved = forbidden.Reserved(*_reserved(job))
            reserved.finish()
            report = {"set_aside": reserved.renamed}
        if report.get("error"):
            raise SandboxError(report["error"])
        code = _KILLED if report.get("exit_code") is None else report["exit_code"]
        lingered = bool(report.get("lingered")) and not watch.stopped
        removed, set_aside = (tuple(map(Path, report.get(key, ()))) for key in ("removed", "set_aside"))
        return Outcome(code if code >= 0 else 128 - code, watch.stopped, lingered, removed, set_aside)


def _start_supervisor(channel: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-Xutf8", "-c", _START, str(channel), os.path.dirname(__file__)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        cwd="/",
        env={name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")},
        pass_fds=[channel],
        start_new_session=True,
    )


def _plan(job: Job, launch: Launch, mark: str) -> bytes:
    psutil = find_spec("psutil")
    return marshal.dumps(
        {
            "version": VERSION,
            # As bytes, because the supervisor's locale may not be this process's.
            "argv": [os.fsencode(word) for word in launch.argv],
            "env": {os.fsencode(name): os.fsencode(value) for name, value in {**job.env, MARK: mark}.items()},
            "cwd": os.fsencode(launch.start_in or job.cwd),
            "mark": mark,
            "tasks": job.limits.processes * _THREADS_PER_PROCESS,
            "reserved": _reserved(job),
            "forbidden": [str(path) for path in job.forbidden],
            "waits_at_gate": launch.waits_at_gate,
            "landlock": launch.landlock,
            "import_path": [str(Path(psutil.origin).parents[1])] if psutil and psutil.origin else [],
            "remove_if_abandoned": [str(job.scratch)] if job.scratch else [],
        }
    )


def _reserved(job: Job) -> tuple[list[str], list[str], bytes]:
    return [*map(str, job.reserved)], [*map(str, job.urgent)], job.harmless


def _pump(
    supervisor: "subprocess.Popen[bytes]", channel: socket.socket, stdin: bytes, sinks: tuple[Sink, Sink], watch: Watch
) -> dict[str, Any]:
    """Move input and output until the supervisor reports. The report is empty if it died or hung."""
    assert supervisor.stdin and supervisor.stdout and supervisor.stderr
    report: bytes | None = None
    unsent = memoryview(stdin)
    give_up = float("inf")
    with selectors.PollSelector() as selector:
        selector.register(supervisor.stdout, selectors.EVENT_READ, sinks[0])
        selector.register(supervisor.stderr, selectors.EVENT_READ, sinks[1])
        selector.register(channel, selectors.EVENT_READ)
        os.set_blocking(supervisor.stdin.fileno(), False)
        selector.register(supervisor.stdin, selectors.EVENT_WRITE)
        while time.monotonic() < give_up:
            ready = selector.select(0 if report else TICK)
            if report and not ready:
                break
            for key, _events in ready:
                if key.fileobj is channel:
                    report = b""
                    with suppress(ConnectionError):
                        report = channel.recv(_CHUNK)
                    selector.unregister(channel)
                    give_up = min(give_up, time.monotonic() + _LONGEST_CLEANUP) if report else 0
                elif key.fileobj is supervisor.stdin:
                    if not (unsent := _feed(supervisor.stdin, unsent)):
                        selector.unregister(supervisor.stdin)
                        supervisor.stdin.close()
                elif not (chunk := os.read(key.fd, _CHUNK)):
                    selector.unregister(key.fileobj)
                elif chunk := watch.admit(chunk):
                    key.data(chunk)
            if report is None and give_up == float("inf") and watch.check():
                _hang_up(channel)
                give_up = time.monotonic() + _LONGEST_CLEANUP
    return dict(marshal.loads(report)) if report else {}


def _feed(pipe: IO[bytes], unsent: memoryview) -> memoryview:
    try:
        return unsent[pipe.write(unsent[:_CHUNK]) or 0 :]
    except BrokenPipeError:
        return unsent[:0]


def _hang_up(channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_WR)


def _recover(supervisor: "subprocess.Popen[bytes]", mark: str) -> None:
    """Let the supervisor finish, and do its work if it cannot: unconfined code is able to kill or stop it."""
    from memex_sandbox.supervisor import tree

    with suppress(subprocess.TimeoutExpired):
        if supervisor.wait(2) == 0:
            return
    for _attempt in range(20):
        if not (alive := tree.marked(mark)):
            break
        tree.kill(alive)
    supervisor.kill()
