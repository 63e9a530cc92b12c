"""Cursor."""

from memex.abilities import Abilities
from memex.hosts.cursor import hooks, places
from memex.hosts.host import Host

HOST = Host(
    id="cursor",
    name="Cursor",
    program="cursor",
    traces=places.traces,
    abilities=Abilities(rewrite_by_default=False),
    dialect=hooks.DIALECT,
    output_cap=20_000,
    reply_cap=20_000,
)
