"""The [memory] table."""

from dataclasses import dataclass
from typing import ClassVar

from memex import config


@dataclass(frozen=True)
class MemorySettings(config.Section):
    table: ClassVar[str] = "memory"

    budget: int = config.project_may(2000, min)
    """Tokens that a conversation starts with."""
    facts: int = config.project_may(12, min)
    note_bytes: int = 32_000
    work_log: bool = True
    recall_budget: int = config.project_may(400, min)
    recall_notes: int = 3
