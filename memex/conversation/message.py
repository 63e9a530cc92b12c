"""A message as a host hands it over, and as the timeline keeps it."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memex.text.budget import estimate_tokens, utf8

USER, ASSISTANT, TOOL, SYSTEM = "user", "assistant", "tool", "system"
FRAMING = 4
"""Tokens that a provider spends around each message."""
_SAME_START = 80


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    at: float = 0.0
    speaker: str = ""
    """The sender's or the tool's name."""
    calls: tuple[str, ...] = ()
    """The ids of the tool calls that it makes."""
    answers: str = ""
    """The id of the call whose result it is."""
    unseen: int = 0
    """Tokens that it costs beyond its text: images and reasoning."""
    quiet: bool = False
    """Routine, such as a heartbeat: it is kept and can be searched, but is not offered unasked."""

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + self.unseen + FRAMING

    def key(self, session: str) -> str:
        """Hosts give messages no id, and respell call ids for some providers, keeping their letters and digits."""
        call = "".join(filter(str.isalnum, self.answers or "".join(self.calls)))
        return digest_of(f"{session}\0{self.role}\0{self.at!r}\0{call}\0{self.text}")


class Stored(NamedTuple):
    id: int
    """A user's messages have consecutive ids."""
    key: str
    ref: str
    session: str
    role: str
    speaker: str
    at: float
    tokens: int
    salience: float
    quiet: bool
    text: str
    """Masked."""


def digest_of(text: str) -> str:
    return hashlib.blake2b(utf8(text), digest_size=10).hexdigest()


def with_keys(session: str, messages: Iterable[Message]) -> dict[str, Message]:
    """A turn's messages by key. A message that is repeated within the turn gets a key of its own each time."""
    seen: Counter[str] = Counter()
    keyed = {}
    for message in messages:
        key = message.key(session)
        keyed[digest_of(f"{key}\0{seen[key]}") if seen[key] else key] = message
        seen[key] += 1
    return keyed


def is_variant(one: str, other: str) -> bool:
    """Whether two texts of one role and instant are the same message, which a host has trimmed or decorated."""
    one, other = one.strip(), other.strip()
    return bool(one and other) and (one[:_SAME_START] == other[:_SAME_START] or one in other or other in one)
