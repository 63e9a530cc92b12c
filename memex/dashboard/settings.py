"""The [dashboard] table."""

from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class DashboardSettings(config.Section):
    table = "dashboard"

    bind: str = "127.0.0.1"
    port: int = 8377
    token: str = ""
    """Without one, memex makes a token and keeps it in the data folder."""
    hosts: tuple[str, ...] = ()
    """Other names by which the page may be asked for."""
    days: int = 30
    runs: int = 12
    log_bytes: int = 200_000
    """How much of each run's log the page holds."""

    def __post_init__(self) -> None:
        if not self.days or self.port > 65_535:
            raise ValueError("days must be at least 1, and port at most 65535")
