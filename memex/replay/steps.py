"""What happens in a recorded conversation, in words that belong to no host."""

from dataclasses import dataclass
from pathlib import Path

from memex.hosts.events import Call, Result


@dataclass(frozen=True)
class Said:
    """The user's words."""

    text: str


@dataclass(frozen=True)
class Asked:
    """The agent makes a call."""

    text: str
    replaces: str = ""
    """The lines that it quotes in order to edit them."""


@dataclass(frozen=True)
class Answered:
    call: Call
    result: Result
    shown: str
    """What the model got, with the host's line numbers and headings."""
    cwd: Path
    at: float
    is_reachable: bool = True
    """False where no hook or rewrite could have changed it."""


@dataclass(frozen=True)
class Broken:
    """memex may no longer refer to what came before."""

    is_compaction: bool


Step = Said | Asked | Answered | Broken


def strings_in(value: object) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(strings_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
