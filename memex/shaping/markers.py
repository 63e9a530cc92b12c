"""The lines that stand for what a reply leaves out. Each names the ref that holds the original."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from memex.store import refs

SIGN = "[memex:"
_REPEAT = "For all, repeat the call or"
_MARKER = re.compile(r"\[memex: [^\n]{0,2000}?(?:ref=|memex read )(r[a-z0-9]{7})\]")


@dataclass(frozen=True)
class Asker:
    """What the wording of a reply depends on."""

    has_tools: Callable[[], bool] = lambda: True
    """Without MCP tools, an agent reads a ref with the command. Finding out takes time, so it is put off."""
    intent: str = ""
    note: str = ""
    locate: Callable[[str], Path | None] | None = None
    ref: str = field(default_factory=lambda: refs.allocate(refs.RUN, lambda _: None))
    """The ref under which the original will be kept. Nothing is stored under it yet."""

    def marker(self, said: str, *, may_repeat: bool = False) -> str:
        read = f"memex_read ref={self.ref}" if self.has_tools() else f"memex read {self.ref}"
        return f"{SIGN} {said}. {_REPEAT if may_repeat else 'Original:'} {read}]"

    def short_marker(self, said: str) -> str:
        """For a reply that has already said how to read the rest."""
        return f"{SIGN} {said}; ref={self.ref}]"


def refs_in(text: str) -> list[str]:
    return _MARKER.findall(text) if SIGN in text else []


def points_back(text: str) -> bool:
    return f". {_REPEAT} memex" in text
