"""The limits of a run, and the watch on them.

They are measured, not set as resource limits: those count reserved address space, which Node, Go and
the JVM take by the terabyte, count processes per user, and do not bind root.
"""

import threading
import time
from dataclasses import dataclass
from typing import Literal

Stop = Literal["time", "output", "memory", "processes", "cancel"]
TICK = 0.05


@dataclass(frozen=True)
class Limits:
    """Zero means no limit. Memory is what all the processes really use together, in bytes."""

    seconds: float = 0
    output: int = 0
    memory: int = 0
    processes: int = 0


class Watch:
    """Measures a run against its limits."""

    def __init__(self, limits: Limits, supervisor: int, mark: str, cancel: threading.Event | None) -> None:
        self.stopped: Stop | None = None
        self._limits, self._supervisor, self._mark, self._cancel = limits, supervisor, mark, cancel
        self._started = time.monotonic()
        self._next_census = self._started + 2 * TICK
        self._output = 0

    def admit(self, chunk: bytes) -> bytes:
        """The part of `chunk` that is within the limit on output."""
        room = self._limits.output - self._output if self._limits.output else len(chunk)
        if len(chunk) > room:
            self.stopped = self.stopped or "output"
            chunk = chunk[:room]
        self._output += len(chunk)
        return chunk

    def check(self) -> Stop | None:
        now = time.monotonic()
        if self.stopped:
            return self.stopped
        if self._cancel and self._cancel.is_set():
            self.stopped = "cancel"
        elif self._limits.seconds and now - self._started >= self._limits.seconds:
            self.stopped = "time"
        elif now >= self._next_census and (self._limits.memory or self._limits.processes):
            self.stopped = self._census()
        return self.stopped

    def _census(self) -> Stop | None:
        from memex_sandbox.supervisor import tree

        before = time.thread_time()
        processes = tree.members(self._supervisor, self._mark)
        if 0 < self._limits.processes < len(processes):
            return "processes"
        if self._limits.memory and tree.uses_more_than(processes, self._limits.memory):
            return "memory"
        # A machine with many processes is looked at less often, to spend at most a twentieth of a core.
        self._next_census = time.monotonic() + min(1.0, max(TICK, 20 * (time.thread_time() - before)))
        return None
