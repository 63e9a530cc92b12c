"""Codex."""

from memex.abilities import Abilities
from memex.hosts.codex import hooks, places
from memex.hosts.host import Host

HOST = Host(
    id="codex",
    name="Codex",
    program="codex",
    tested="0.177.4",
    traces=places.traces,
    abilities=Abilities(fresh_shell=True, plain_lists=True),
    dialect=hooks.DIALECT,
    output_cap=40_000,
    reply_cap=40_000,
)
