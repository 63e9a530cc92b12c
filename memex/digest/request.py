"""What a digest is asked for, and what a shape makes of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from memex.text.budget import size


@dataclass(frozen=True)
class Request:
    room: int
    """Bytes for the body, between the status and the footer."""
    intent: str = ""
    command: str = ""
    name: str = ""
    exit_code: int | None = None

    def with_room(self, room: int) -> "Request":
        return replace(self, room=max(0, room))


@dataclass(frozen=True)
class Body:
    text: str
    """Whole lines, within the request's room."""
    lines: int
    """How many the output has."""
    shown: int | None = None
    """How many of them `text` quotes; None if it describes the output instead."""


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first of `lines` that fit in `room` bytes, each with its line end."""
    kept = []
    for line in lines:
        room -= size(line) + 1
        if room < 0:
            break
        kept.append(f"{line}\n")
    return kept
