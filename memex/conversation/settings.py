"""The [openclaw] table."""

from dataclasses import dataclass

from memex import config


@dataclass(frozen=True)
class EngineSettings(config.Section):
    table = "openclaw"

    user: str = ""
    """The owner's name. It applies only to the main session and the operator's own."""
    users: tuple[str, ...] = ()
    """Entries such as `agent:*:telegram:direct:42=ada`: a pattern for session keys, and whose they are."""
    budget: int = 100_000
    """Tokens, where the host names no budget."""
    threshold: float = 0.75
    """The share of the budget at which a conversation is compacted."""
    keep: float = 0.3
    """The share of the budget that a compaction leaves word for word."""
    extract_budget: int = 2000
    recall_budget: int = 3300

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise ValueError("threshold must be above 0, and at most 1")
        if not 0 < self.keep < 1:
            raise ValueError("keep must be between 0 and 1")
        for entry in self.users:
            if not all(part.strip() for part in entry.rpartition("=")):
                raise ValueError(f"each of users must be PATTERN=NAME, not {entry!r}")
