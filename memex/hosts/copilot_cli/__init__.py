"""Copilot CLI."""

from memex.abilities import Abilities
from memex.hosts.copilot_cli import hooks, places
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace


class CopilotCli(PackagedHost):
    id = "copilot-cli"
    name = "Copilot CLI"
    abilities = Abilities(replace_output=True, rewrite_by_default=False)
    dialect = hooks.DIALECT
    output_cap = reply_cap = hooks.OUTPUT_CAP

    def last_used(self) -> float | None:
        return last_trace("copilot", places.traces())

    def would_show(self, size: int, failed: bool) -> int:
        return size if size <= hooks.OUTPUT_CAP else hooks.PREVIEW


HOST: Host = CopilotCli()
