"""VS Code Copilot."""

from memex.abilities import Abilities
from memex.hosts.packaged import PackagedHost
from memex.hosts.protocol import Host, last_trace
from memex.hosts.vscode_copilot import hooks, places


class VSCodeCopilot(PackagedHost):
    id = "vscode-copilot"
    name = "VS Code Copilot"
    abilities = Abilities(rewrite_by_default=False)
    dialect = hooks.DIALECT
    output_cap = 20_000
    reply_cap = 8_000

    def last_used(self) -> float | None:
        return last_trace("code", places.traces())


HOST: Host = VSCodeCopilot()
