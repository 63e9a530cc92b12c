"""Which agent process memex works for, and whether that process still runs.

Hooks ask this, so it does without psutil, whose start times also shift when the clock is set.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_WRAPPERS = frozenset(
    ("sh", "bash", "dash", "zsh", "fish", "ash", "ksh", "env", "timeout", "uv", "uvx", "pipx", "memex")
)


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    began: str


def find_host() -> Process | None:
    """The nearest ancestor that is more than a shell or a launcher."""
    return next((each for each in ancestors(os.getpid()) if each.name not in _WRAPPERS), None)


def host() -> str:
    """A name for the host that `is_running` takes, or nothing."""
    return f"{found.pid} {found.began}" if (found := find_host()) else ""


def ancestors(pid: int) -> Iterator[Process]:
    """Nearest first."""
    found = _inspect(pid)
    while found and (found := _inspect(found.parent) if found.parent > 0 else None):
        yield found


def is_running(process: str) -> bool:
    # The start time tells the process from a later one that got its number.
    pid, _, began = process.partition(" ")
    found = _inspect(int(pid)) if pid.isdecimal() else None
    return found is not None and found.began == began


def _inspect(pid: int) -> Process | None:
    with suppress(OSError, ValueError, IndexError, subprocess.SubprocessError):
        if sys.platform == "linux":
            with open(f"/proc/{pid}/stat", errors="replace") as file:
                name, _, rest = file.read().partition("(")[2].rpartition(")")
            state, parent, *fields = rest.split()
            began = fields[17]
        else:
            command = ["/bin/ps", "-o", "state=,ppid=,lstart=,comm=", "-p", str(pid)]
            output = subprocess.run(command, capture_output=True, text=True, timeout=2, env={"LC_ALL": "C"}).stdout
            state, parent, *fields = output.strip().split(None, 7)
            name, began = os.path.basename(fields[5]).lstrip("-"), " ".join(fields[:5])
        return None if state.startswith("Z") else Process(pid, name, int(parent), began)
    return None
