"""Copilot CLI."""

from memex.abilities import Abilities
from memex.hosts.copilot_cli import hooks, places
from memex.hosts.protocol import Host

HOST = Host(
    id="copilot-cli",
    name="Copilot CLI",
    program="copilot",
    traces=places.traces,
    abilities=Abilities(replace_output=True, rewrite_by_default=False),
    dialect=hooks.DIALECT,
    output_cap=hooks.OUTPUT_CAP,
    reply_cap=hooks.OUTPUT_CAP,
    preview=hooks.PREVIEW,
)
