"""What each kind of output is given (`Request`) and returns (`Body`)."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from memex.text.budget import fitting, size


class Request(NamedTuple):
    room: int
    """Bytes for the body, between the status and the footer."""
    intent: str = ""
    command: str = ""
    name: str = ""
    exit_code: int | None = None
    extra: int = 0
    """Bytes past `room`, up to the cap, that a body may take so that nothing asked for is dropped."""
    fits_cap: bool = False
    """Whether the output could be shown whole."""
    locate: Callable[[str], Path | None] | None = None

    @property
    def most(self) -> int:
        return self.room + self.extra

    def with_room(self, room: int) -> "Request":
        return self._replace(room=max(0, room))

    def after(self, text: str) -> "Request":
        """What is left once `text` is shown."""
        room = max(0, self.room - size(text))
        return self._replace(room=room, extra=max(0, self.most - size(text) - room))


class Loss(Enum):
    """What a body leaves out, which decides whether it replaces output that could be shown whole."""

    NOISE = auto()
    """Repeats and chatter. The body replaces the output."""
    BOILERPLATE = auto()
    """Nothing of any item. The body replaces the output if it is much shorter."""
    DETAIL = auto()
    """Things that may be wanted. The body replaces the output only if a digest was asked for."""
    CONTENT = auto()
    """The very text that was asked for. The output is shown whole."""


class Body(NamedTuple):
    text: str
    """Whole lines, within the request's room, or within its most."""
    lines: int
    """How many the output has."""
    shown: int | None = None
    """How many of them `text` quotes; None if it describes the output instead."""
    loss: Loss = Loss.DETAIL


WHOLE = Body("", 0, loss=Loss.CONTENT)
"""For output that fits the cap and is not to be cut."""


def joined(rows: Iterable[str]) -> str:
    return "".join(f"{row}\n" for row in rows)


def titled(title: str, lines: Iterable[str], room: int) -> str:
    """The first of `lines` that fit under `title`, or nothing if none does."""
    kept = fitting([title, *lines], room)
    return joined(kept) if len(kept) > 1 else ""
