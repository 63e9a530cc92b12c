"""What memex needs from a host."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from memex.abilities import Abilities
from memex.hosts.events import Dialect, Event, Json, Reply

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class Host(Protocol):
    id: str
    name: str
    abilities: Abilities
    dialect: Dialect
    output_cap: int
    """Bytes of a shell command's output that the host shows whole."""
    reply_cap: int
    """Bytes of an MCP reply that the host shows whole."""

    def last_used(self) -> float | None:
        """When the host last ran: 0 if it is only installed, None if it is not here."""

    def would_show(self, size: int, failed: bool) -> int:
        """How many bytes of a shell command's output the host shows the model without memex."""

    def plan(self, target: "Target") -> "Plan":
        """The edits that wire memex in. Install, dry run, validate and uninstall all come from it."""

    def check(self, target: "Target") -> "list[Finding]":
        """Ways in which this host would silently ignore or undo an install that looks right."""

    def parse(self, event: str, payload: Json) -> Event | None:
        """None for a payload that memex leaves alone, such as one that another host's hook will get too."""

    def render(self, event: Event, reply: Reply) -> Json | None:
        """The reply in the host's dialect. It never approves a call that the user would have been asked about."""

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions": ...


def last_trace(program: str, traces: Iterable[Path]) -> float | None:
    """`last_used` for a host that touches one of `traces` whenever it runs."""
    import shutil

    times = []
    for trace in traces:
        with suppress(OSError):
            times.append(os.stat(trace).st_mtime)
    return max(times) if times else 0.0 if shutil.which(program) else None
