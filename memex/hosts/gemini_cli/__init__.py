"""Gemini CLI."""

from memex.abilities import Abilities
from memex.hosts.gemini_cli import hooks, places
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace


class GeminiCli(PackagedHost):
    id = "gemini-cli"
    name = "Gemini CLI"
    abilities = Abilities(replace_output=True, rewrite_by_default=False, fresh_shell=True)
    dialect = hooks.DIALECT
    output_cap = reply_cap = hooks.OUTPUT_CAP

    def last_used(self) -> float | None:
        return last_trace("gemini", places.traces())


HOST: Host = GeminiCli()
