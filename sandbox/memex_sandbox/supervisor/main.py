"""Start the program, wait for it or for the caller to hang up, end all that is left, and report.

The channel to the caller is a socket. The plan comes down it and the report goes back. It closes
when the caller wants the run stopped, or dies.
"""

import marshal
import os
import resource
import select
import sys
import time

from . import GATE, VERSION, forbidden

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import Any
else:
    import _signal as signal  # `signal` imports `enum`, which would add a third to the start-up time

_DRAIN_SECONDS = 0.25
"""How long the tail of a pipeline, such as `> >(tee log)`, gets once the program has exited."""
_TERM_SECONDS = 0.3
"""How long a stopped program gets to remove its lock files."""
_KILL_SECONDS = 10.0


class _Children:
    def __init__(self, channel: int) -> None:
        self.main = 0
        self.exit_code: int | None = None
        self.any_left = True
        self.is_stopped = False
        self._channel = channel
        self._signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)

    def wait(self, seconds: float | None) -> None:
        """Sleep until something happens, then collect the children that have exited."""
        watched = [self._signals] if self.is_stopped else [self._signals, self._channel]
        ready = select.select(watched, [], [], seconds)[0]
        caught = set(os.read(self._signals, 65536)) if self._signals in ready else set()
        self.is_stopped |= self._channel in ready or bool(caught - {signal.SIGCHLD})
        try:
            while (exited := os.waitpid(-1, os.WNOHANG))[0]:
                if exited[0] == self.main:
                    self.exit_code = os.waitstatus_to_exitcode(exited[1])
        except ChildProcessError:
            self.any_left = False

    def wait_for_all(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.any_left and (left := deadline - time.monotonic()) > 0:
            self.wait(left)


def main() -> None:
    # A busy caller hands over a high number, and `select` takes only low ones.
    channel = os.dup(int(sys.argv[1]))
    os.close(int(sys.argv[1]))
    with open(channel, "rb", closefd=False) as file:
        length = int.from_bytes(file.read(8))
        if not length:
            return  # the caller found nothing to run
        plan = marshal.loads(file.read(length))
    if plan["version"] != VERSION:
        report: dict[str, Any] = {"error": "the sandbox was upgraded while this program ran, so restart it"}
    else:
        report = _supervise(plan, channel)
    try:
        os.write(channel, marshal.dumps(report))
    except OSError:
        _remove(plan["remove_if_abandoned"])
    os._exit(0)


def _supervise(plan: "dict[str, Any]", channel: int) -> "dict[str, Any]":
    children = _Children(channel)
    try:
        sweeper = forbidden.Sweeper(plan["forbidden"])
        reserved = forbidden.Reserved(*plan["reserved"])
        gate, opener = os.pipe()
        if not plan["waits_at_gate"]:
            _adopt_orphans()
        children.main, error = _start(plan, gate)
        _adopt_orphans()
        os.close(opener)
        while children.exit_code is None and not children.is_stopped:
            children.wait(forbidden.PAUSE if sweeper.folders or reserved.urgent else None)
            sweeper.sweep()
            reserved.sweep()
        if children.is_stopped:
            _signal_group(children.main, signal.SIGTERM)
        children.wait_for_all(_TERM_SECONDS if children.is_stopped else _DRAIN_SECONDS)
        lingered = (children.any_left or sys.platform != "linux") and _end_all(children, plan)
        sweeper.sweep()
        reserved.finish()
        return {
            "exit_code": children.exit_code,
            "error": error,
            "lingered": lingered,
            "removed": sorted(sweeper.removed),
            "set_aside": reserved.renamed,
        }
    except OSError as error:
        return {"error": str(error)}


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        from . import kernel

        kernel.adopt_orphans()


def _start(plan: "dict[str, Any]", gate: int) -> tuple[int, str]:
    """The program's process id, and why it could not be started if so."""
    failures, failure = os.pipe()
    if pid := os.fork():
        os.close(failure)
        return pid, os.read(failures, 4096).decode(errors="replace")
    try:
        os.setpgid(0, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.chdir(plan["cwd"])
        _limit(plan["tasks"])
        if plan["waits_at_gate"]:
            os.dup2(gate, GATE)
        if plan["landlock"]:
            from . import kernel

            kernel.restrict(**plan["landlock"])
        os.execvpe(plan["argv"][0], plan["argv"], plan["env"])
    except Exception as error:  # whatever it is, the copy must not carry on as a second supervisor
        os.write(failure, str(error).encode(errors="replace"))
    os._exit(127)


def _limit(tasks: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        # The kernel counts every thread of this user's, so leave room for all that exist now.
        with open("/proc/loadavg", "rb") as load:
            ceiling = tasks + int(load.read().split()[3].split(b"/")[1])
        soft = resource.getrlimit(resource.RLIMIT_NPROC)[0]
        if tasks and (soft == resource.RLIM_INFINITY or ceiling < soft):
            resource.setrlimit(resource.RLIMIT_NPROC, (ceiling, ceiling))
        with open("/proc/self/oom_score_adj", "wb") as score:
            score.write(b"800")
    except OSError:
        pass  # not Linux: the caller's own watch is the only limit


def _end_all(children: _Children, plan: "dict[str, Any]") -> bool:
    """Kill every process of the run. Whether there was one."""
    found = _signal_group(children.main, signal.SIGKILL)
    children.wait_for_all(0.02)
    if not children.any_left and sys.platform == "linux":
        return True
    sys.path += plan["import_path"]
    from . import tree

    deadline = time.monotonic() + _KILL_SECONDS
    while time.monotonic() < deadline:
        alive = tree.members(os.getpid(), plan["mark"])
        if not alive and not children.any_left:
            break
        found = True
        tree.kill(alive)
        children.wait(0.005)
    return found


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


def _remove(folders: list[str]) -> None:
    import shutil

    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
