"""Claude Code."""

from memex.abilities import Abilities
from memex.hosts.claude_code import hooks, places
from memex.hosts.host import Host

HOST = Host(
    id="claude-code",
    name="Claude Code",
    program="claude",
    tested="2.1.358",
    traces=places.traces,
    abilities=Abilities(replace_output=True, change_input=True, fresh_shell=True),
    dialect=hooks.DIALECT,
    output_cap=hooks.OUTPUT_CAP,
    reply_cap=50_000,
    preview=hooks.PREVIEW,
    failure_cap=hooks.FAILURE_CAP,
)
