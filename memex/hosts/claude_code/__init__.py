"""Claude Code."""

from memex.abilities import Abilities
from memex.hosts.claude_code import hooks, places
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace


class ClaudeCode(PackagedHost):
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


HOST: Host = ClaudeCode()
