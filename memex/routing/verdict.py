"""What memex decides about a call."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["pass", "hint", "rewrite", "block"]


@dataclass(frozen=True)
class Verdict:
    verdict: Kind
    rule: str | None = None
    message: str = ""
    """For the model, with a hint or a block."""
    command: str | None = None
    """What to run instead, with a rewrite."""
    url: str | None = None
    """The page to fetch instead, with a block."""
    reason: str = ""
    """For a person who asks why."""
