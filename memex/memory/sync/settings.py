"""The [sync] table."""

from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class SyncSettings(config.Section):
    table = "sync"

    timeout: float = 120.0
    """Seconds for each exchange with a remote."""
    file_mb: int = 20
    """A larger file is left out."""
    bank_mb: int = 500
    files: int = 200_000
    """A remote that holds more than either is refused."""

    def __post_init__(self) -> None:
        if not self.timeout:
            raise ValueError("timeout must be more than zero")
