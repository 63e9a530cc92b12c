"""The [fetch] table."""

from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class FetchSettings(config.Section):
    table = "fetch"

    timeout: float = 30.0
    """Seconds for one page: redirects, retries, download and extraction."""
    redirects: int = 10
    max_bytes: int = 50 * 1024**2
    """After decompression."""
    cache_bytes: int = 200 * 1024**2
    crawl_delay: float = 0.25
    """Seconds between a crawl's requests, unless robots.txt asks for more."""
    ca_file: str = ""
    """Certificates to trust beside the system's."""

    def __post_init__(self) -> None:
        if not self.timeout or not self.max_bytes:
            raise ValueError("timeout and max_bytes must be more than zero")
