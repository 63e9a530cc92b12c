"""Gemini CLI."""

from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.events import Event, Json, Reply
from memex.hosts.gemini_cli import hooks, places
from memex.hosts.protocol import Host, last_trace

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class GeminiCli:
    id = "gemini-cli"
    name = "Gemini CLI"
    abilities = Abilities(replace_output=True, rewrite_by_default=False, fresh_shell=True)
    dialect = hooks.DIALECT
    output_cap = reply_cap = hooks.OUTPUT_CAP

    def last_used(self) -> float | None:
        return last_trace("gemini", places.traces())

    def would_show(self, size: int, failed: bool) -> int:
        return min(size, hooks.OUTPUT_CAP)

    def plan(self, target: "Target") -> "Plan":
        from memex.hosts.gemini_cli import setup

        return setup.plan(target)

    def check(self, target: "Target") -> "list[Finding]":
        from memex.hosts.gemini_cli import setup

        return setup.check(target)

    def parse(self, event: str, payload: Json) -> Event | None:
        return hooks.parse(event, payload)

    def render(self, event: Event, reply: Reply) -> Json | None:
        return hooks.render(event, reply)

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.gemini_cli.permissions import load

        return load(root, cwd)


HOST: Host = GeminiCli()
