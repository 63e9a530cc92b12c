"""The values that the engine takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from memex.conversation.message import Message, Stored


class Notes(Protocol):
    """The user's lasting memory, which the engine shows and does not keep."""

    def opening(self, budget: int) -> str: ...

    def is_outdated(self, opening: str) -> bool:
        """Whether it shows a note that has been forgotten since."""

    def related(self, prompt: str, opening: str, budget: int) -> str: ...

    def hides(self, message: Stored) -> bool:
        """Whether it says what the user asked to have forgotten."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    """The newest of the host's messages, without those that the engine added."""
    budget: int
    prompt: str = ""
    earlier: int = 0
    """How many more the host has before them."""
    is_resumed: bool = False
    """The host handed back a context that the engine assembled, as it does between the tool calls of one turn."""
    recalled: str = ""
    """What that context recalled."""


@dataclass(frozen=True)
class Compaction:
    before: int
    after: int
    messages: int
    extracts: str


@dataclass(frozen=True)
class Context:
    start: int
    """The first of the request's messages that is kept."""
    opening: str
    opened_at: float
    recalled: str
    recall_at: int
    """The message that the recall goes before."""
    tokens: int
    abridged: dict[int, str] = field(default_factory=dict)
    """New text for messages too long to fit."""
    compaction: Compaction | None = None
