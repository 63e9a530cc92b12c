"""Gemini CLI."""

from memex.abilities import Abilities
from memex.hosts.gemini_cli import hooks, places
from memex.hosts.host import Host

HOST = Host(
    id="gemini-cli",
    name="Gemini CLI",
    program="gemini",
    tested="0.72.0",
    traces=places.traces,
    abilities=Abilities(replace_output=True, rewrite_by_default=False, fresh_shell=True),
    dialect=hooks.DIALECT,
    output_cap=hooks.OUTPUT_CAP,
    reply_cap=hooks.OUTPUT_CAP,
)
