"""The [digest] table. Hooks read it before a tool call, so it stands outside `digest`, which is slow to import."""

from dataclasses import dataclass

from memex import config

SMALLEST_BUDGET = 128
"""Room for the exit status and the way to the rest."""
SMALLEST_PAGE = 512


@dataclass(frozen=True)
class DigestSettings(config.Section):
    table = "digest"

    budget: int = config.project_may(4096, config.replace)
    """Bytes in a digest, notes and ref included."""
    cap: int = config.project_may(24_000, config.replace)
    """Bytes that a reply may take to keep a document or a list of work whole, where no budget was given."""
    threshold: int = config.project_may(8000, config.replace)
    """Output of a host's tool passes untouched up to this many bytes."""
    page: int = config.project_may(24_000, config.replace)
    """Bytes in one reply of `read`."""
    input_limit: int = 2 * 1024**3
    """Bytes that `memex digest` takes from a file or a pipe."""
    grep_seconds: float = 10.0
    """How long `read --grep` may search."""

    def __post_init__(self) -> None:
        if self.budget < SMALLEST_BUDGET:
            raise ValueError(f"budget must be at least {SMALLEST_BUDGET}")
        if self.page < SMALLEST_PAGE:
            raise ValueError(f"page must be at least {SMALLEST_PAGE}")
        if not self.input_limit or not self.grep_seconds:
            raise ValueError("input_limit and grep_seconds must be more than zero")
