"""Where to cut a conversation. No I/O."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from memex.conversation.message import TOOL, USER, Message

SMALLEST_PART = 40
"""Tokens. No message is cut shorter."""


def boundaries(messages: Sequence[Message]) -> list[int]:
    """The places where a context may begin: no call before one has its result after it. The end is the last."""
    called_at: dict[str, int] = {}
    parted: set[int] = set()
    for index, message in enumerate(messages):
        if message.role == TOOL:
            parted.update(range(called_at.get(message.answers, index - 1) + 1, index + 1))
        called_at |= dict.fromkeys(message.calls, index)
    return [index for index in range(len(messages) + 1) if index not in parted]


def start_for(messages: Sequence[Message], sizes: Sequence[int], target: int, limit: int) -> int:
    """Where the newest messages begin that take up to `target` tokens; if need be the last turn, up to `limit`."""
    after = [*accumulate(reversed(sizes), initial=0)][::-1]
    places = boundaries(messages)[:-1]
    turns = [index for index in places if messages[index].role == USER]
    for choices, most in ((turns, target), (turns[-1:], limit), (places, target), (places[-1:], limit)):
        for index in choices:
            if after[index] <= most:
                return index
    return len(messages)


def cap_for(messages: Sequence[Message], room: int) -> int | None:
    """The most tokens that each message may keep if all are to fit `room`. None if cutting cannot make them fit."""
    caps = range(SMALLEST_PART, max(room, SMALLEST_PART) + 1)
    fitting = bisect_right(caps, room, key=lambda cap: sum(capped(message, cap) for message in messages))
    return caps[fitting - 1] if fitting else None


def capped(message: Message, cap: int) -> int:
    """A call's arguments must stay as they were made."""
    return message.tokens if message.calls else min(message.tokens, cap)
