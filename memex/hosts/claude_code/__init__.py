"""Claude Code."""

from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.claude_code import hooks, places
from memex.hosts.events import Event, Json, Reply
from memex.hosts.protocol import Host, last_trace

if TYPE_CHECKING:
    from memex.hosts.plan import Finding, Plan, Target
    from memex.permissions import Permissions


class ClaudeCode:
    id = "claude-code"
    name = "Claude Code"
    abilities = Abilities(replace_output=True, change_input=True, fresh_shell=True)
    dialect = hooks.DIALECT
    output_cap = hooks.OUTPUT_CAP
    reply_cap = 50_000

    def last_used(self) -> float | None:
        folder = places.config_dir()
        return last_trace("claude", [folder, folder / "history.jsonl", places.state_file(), *folder.glob("projects/*")])

    def would_show(self, size: int, failed: bool) -> int:
        if failed:
            return min(size, hooks.FAILURE_CAP)
        return size if size <= hooks.OUTPUT_CAP else hooks.PREVIEW

    def plan(self, target: "Target") -> "Plan":
        from memex.hosts.claude_code import setup

        return setup.plan(target)

    def check(self, target: "Target") -> "list[Finding]":
        from memex.hosts.claude_code import setup

        return setup.check(target)

    def parse(self, event: str, payload: Json) -> Event | None:
        return hooks.parse(event, payload)

    def render(self, event: Event, reply: Reply) -> Json | None:
        return hooks.render(event, reply)

    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.claude_code.permissions import load

        return load(root, cwd, mode)


HOST: Host = ClaudeCode()
