"""The [logs] table."""

from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class LogSettings(config.Section):
    """Zero means no limit."""

    table = "logs"

    days: float = 14.0
    total_mb: float = 2048.0
