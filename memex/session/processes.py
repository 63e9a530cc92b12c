"""Which agent process memex works for, and whether that process still runs."""

import os
import subprocess
import sys
from contextlib import suppress

_WRAPPERS = frozenset(("sh", "bash", "dash", "zsh", "fish", "ash", "ksh", "env", "timeout", "uv", "uvx", "memex"))


def host() -> str:
    """A name for the nearest ancestor that is more than a shell or a launcher, or nothing."""
    pid = os.getppid()
    while pid > 0 and (found := _inspect(pid)):
        name, parent, began = found
        if name not in _WRAPPERS:
            return f"{pid} {began}"
        pid = parent
    return ""


def is_running(process: str) -> bool:
    # The start time tells the process from a later one that got its number.
    pid, _, began = process.partition(" ")
    found = _inspect(int(pid)) if pid.isdecimal() else None
    return found is not None and found[2] == began


def _inspect(pid: int) -> tuple[str, int, str] | None:
    """A live process's name, parent and start time."""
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
        return None if state.startswith("Z") else (name, int(parent), began)
    return None
