"""Every back end, best first."""

import sys

from memex_sandbox import bubblewrap, landlock, seatbelt
from memex_sandbox.backend import Backend

BACKENDS: dict[str, Backend] = {"bubblewrap": bubblewrap, "landlock": landlock, "seatbelt": seatbelt}


def candidates(name: str = "auto") -> list[Backend]:
    """The back ends that `name` stands for on this system."""
    if name == "auto":
        return [seatbelt] if sys.platform == "darwin" else [bubblewrap, landlock]
    return [BACKENDS[name]] if name in BACKENDS else []


def find_backend(name: str = "auto") -> Backend | None:
    """The back end called `name` if it works here; for `auto`, the best that does."""
    return next((backend for backend in candidates(name) if backend.problem() is None), None)
