"""The [shaping] table."""

import operator
from dataclasses import dataclass

from memex import config

SMALLEST = 1000
"""Output of up to this many bytes is never tidied or referred back to."""


@dataclass(frozen=True)
class ShapingSettings(config.Section):
    """A project can switch each means off, and never back on."""

    table = "shaping"

    tidy: bool = config.project_may(True, operator.and_)
    """Take out what carries no information."""
    changes: bool = config.project_may(True, operator.and_)
    """When a check or a log is shown again, say only what changed."""
    repeats: bool = config.project_may(True, operator.and_)
    """Put one line in the place of a run of lines that the agent has just seen."""

    @property
    def remembers(self) -> bool:
        return self.changes or self.repeats
