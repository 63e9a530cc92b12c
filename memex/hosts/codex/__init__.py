"""Codex."""

from memex.abilities import Abilities
from memex.hosts.codex import hooks, places
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace


class Codex(PackagedHost):
    id = "codex"
    name = "Codex"
    abilities = Abilities(fresh_shell=True, plain_lists=True)
    dialect = hooks.DIALECT
    output_cap = 40_000
    reply_cap = 40_000

    def last_used(self) -> float | None:
        return last_trace("codex", places.traces())


HOST: Host = Codex()
