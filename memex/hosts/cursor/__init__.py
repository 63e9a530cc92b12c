"""Cursor."""

from memex.abilities import Abilities
from memex.hosts.cursor import hooks, places
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace


class Cursor(PackagedHost):
    id = "cursor"
    name = "Cursor"
    abilities = Abilities(rewrite_by_default=False)
    dialect = hooks.DIALECT
    output_cap = 20_000
    reply_cap = 20_000

    def last_used(self) -> float | None:
        return last_trace("cursor", places.traces())


HOST: Host = Cursor()
