"""Cursor."""

from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.cursor import hooks, places
from memex.hosts.events import Event, Json, Reply
from memex.hosts.protocol import Host, last_trace

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class Cursor:
    id = "cursor"
    name = "Cursor"
    abilities = Abilities(rewrite_by_default=False)
    dialect = hooks.DIALECT
    output_cap = 20_000
    reply_cap = 20_000

    def last_used(self) -> float | None:
        return last_trace("cursor", places.traces())

    def would_show(self, size: int, failed: bool) -> int:
        return min(size, self.output_cap)

    def plan(self, target: "Target") -> "Plan":
        from memex.hosts.cursor import setup

        return setup.plan(target)

    def check(self, target: "Target") -> "list[Finding]":
        from memex.hosts.cursor import setup

        return setup.check(target)

    def parse(self, event: str, payload: Json) -> Event | None:
        return hooks.parse(event, payload)

    def render(self, event: Event, reply: Reply) -> Json | None:
        return hooks.render(event, reply)

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.cursor.permissions import load

        return load(root, cwd, mode)


HOST: Host = Cursor()
