"""The [run] table."""

import os
from dataclasses import dataclass

from memex import config

MIB = 1024**2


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
