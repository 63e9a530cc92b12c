"""OpenClaw. It has no command hooks: a plugin hands memex the whole context window."""

from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.events import Dialect, Event, Json, Reply
from memex.hosts.openclaw import places
from memex.hosts.protocol import Host, last_trace

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class OpenClaw:
    id = "openclaw"
    name = "OpenClaw"
    abilities = Abilities(replace_output=True, change_input=False, rewrite_by_default=False)
    dialect = Dialect({"exec": "shell", "read": "read"})
    # Its cap grows with the model's context window. This is the lowest.
    output_cap = reply_cap = 16_000

    def last_used(self) -> float | None:
        return last_trace("openclaw", places.traces())

    def would_show(self, size: int, failed: bool) -> int:
        return min(size, self.output_cap)

    def plan(self, target: "Target") -> "Plan":
        from memex.hosts.openclaw import setup

        return setup.plan(target)

    def check(self, target: "Target") -> "list[Finding]":
        from memex.hosts.openclaw import checks

        return checks.check(target)

    def parse(self, event: str, payload: Json) -> Event | None:
        return None

    def render(self, event: Event, reply: Reply) -> Json | None:
        return None

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.openclaw.permissions import load

        return load(cwd)


HOST: Host = OpenClaw()
