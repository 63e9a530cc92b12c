"""What a host lets memex do, and what memex decides."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["pass", "hint", "rewrite", "block"]


@dataclass(frozen=True)
class Abilities:
    replace_output: bool = False
    change_input: bool = True
    rewrite_by_default: bool = True
    """False until a test shows that the host's deny and ask rules still catch a rewritten command."""
    fresh_shell: bool = False
    """Each command gets a new shell, so a rewrite may set an option and not restore it."""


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
