"""The [dream] table. A project's own file can set none of it."""

from dataclasses import dataclass
from typing import ClassVar

from memex import config


@dataclass(frozen=True)
class DreamSettings(config.Section):
    table: ClassVar[str] = "dream"

    agent: str = ""
    """The platform whose CLI does the judgement steps. Without one, they are queued for triage."""
    agent_program: str = ""
    agent_model: str = ""
    agent_timeout: float = 900.0
    agent_tokens: int = 12_000
    """How much the agent is given to judge in one dream of one bank."""
    cold_days: float = 60.0
    """0 keeps every note live."""
    rem_days: float = 7.0
    replay_days: float = 30.0
    """Transcripts last written longer ago are left alone, and with 0 all are."""
    host_memory: bool = True
