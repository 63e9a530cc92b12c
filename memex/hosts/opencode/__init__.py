"""OpenCode."""

from memex.abilities import Abilities
from memex.hosts.host import Host
from memex.hosts.opencode import hooks, places

HOST = Host(
    id="opencode",
    name="OpenCode",
    program="opencode",
    tested="1.19.5",
    traces=places.traces,
    abilities=Abilities(replace_output=True, rewrite_by_default=False, fresh_shell=True),
    dialect=hooks.DIALECT,
    output_cap=hooks.OUTPUT_CAP,
    reply_cap=hooks.OUTPUT_CAP,
)
