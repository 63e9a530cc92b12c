"""The [run] and [sandbox] tables."""

import operator
import os
from dataclasses import dataclass

from memex import config

PROFILES = ("off", "workspace", "read-only")
"""From loosest to tightest."""
BACKENDS = ("auto", "bubblewrap", "landlock", "seatbelt", "none")
MIB = 1024**2


def tighter(one: str, other: str) -> str:
    return max(one, other, key=PROFILES.index)


@dataclass(frozen=True)
class RunSettings(config.Section):
    """For the limits on a run's log, memory and processes, zero means none."""

    table = "run"

    timeout: float = 120.0
    """Seconds, for a call that names none."""
    log_mb: float = 1024.0
    memory_mb: int = min(8192, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // MIB)
    processes: int = 512
    file_mb: int = 256
    """The largest file that is loaded into FILE_CONTENT."""
    batch: int = 50
    """Commands in one batch."""

    def __post_init__(self) -> None:
        if not self.timeout:
            raise ValueError("timeout must be more than zero")


@dataclass(frozen=True)
class SandboxSettings(config.Section):
    table = "sandbox"

    profile: str = config.project_may("workspace", tighter)
    backend: str = "auto"
    require: bool = config.project_may(False, operator.or_)
    """Refuse to run code where no back end works."""
    network: bool = config.project_may(True, operator.and_)
    writable: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = config.project_may(tuple[str, ...](), config.extend)
    env: tuple[str, ...] = ()
    """Variables to pass on although they look like secrets. `*` is a wildcard."""

    def __post_init__(self) -> None:
        for name, allowed in (("profile", PROFILES), ("backend", BACKENDS)):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}")
        if any("\0" in path or not path for path in (*self.writable, *self.readable, *self.hidden)):
            raise ValueError("writable, readable and hidden must hold paths")
