"""Choosing the back end that works on this machine."""

import sys
import threading

from memex_sandbox import bubblewrap, landlock, seatbelt
from memex_sandbox.backend import Backend

BACKENDS: dict[str, Backend] = {"bubblewrap": bubblewrap, "landlock": landlock, "seatbelt": seatbelt}
_trying = threading.Lock()
"""Trying a back end starts a process, so a second thread waits for the first one's answer."""


def candidates(name: str = "auto") -> list[Backend]:
    """The back ends that `name` stands for on this system."""
    if name == "auto":
        return [seatbelt] if sys.platform == "darwin" else [bubblewrap, landlock]
    return [BACKENDS[name]] if name in BACKENDS else []


def find_backend(name: str = "auto") -> Backend | None:
    """The back end called `name` if it works here; for `auto`, the best that does."""
    with _trying:
        return next((backend for backend in candidates(name) if backend.problem() is None), None)
