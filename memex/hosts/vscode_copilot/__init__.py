"""VS Code Copilot.

Its Copilot harness is Copilot CLI's runtime, so there memex runs as that host. The hooks here are the Local harness's.
"""

from memex.abilities import Abilities
from memex.hosts.host import Host
from memex.hosts.vscode_copilot import hooks, places

HOST = Host(
    id="vscode-copilot",
    name="VS Code Copilot",
    program="code",
    runtime="copilot-cli",
    traces=places.traces,
    abilities=Abilities(rewrite_by_default=False),
    dialect=hooks.DIALECT,
    output_cap=20_000,
    reply_cap=8_000,
)
