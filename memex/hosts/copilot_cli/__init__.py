"""Copilot CLI, and the same runtime inside VS Code."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.hosts.copilot_cli import hooks, places
from memex.hosts.host import Host

if TYPE_CHECKING:
    from memex.permissions import Permissions

_IN_VS_CODE = os.environ.get("AI_AGENT") == "github_copilot_vscode_agent"
_CAP = 8_000 if _IN_VS_CODE else hooks.OUTPUT_CAP


class CopilotCli(Host):
    def permissions(self, root: Path, cwd: Path, mode: str) -> "Permissions":
        from memex.hosts.vscode_copilot.permissions import load
        from memex.permissions import merge

        own = super().permissions(root, cwd, mode)
        return merge(own, load(root, cwd, mode)) if _IN_VS_CODE else own


HOST = CopilotCli(
    id="copilot-cli",
    name="Copilot CLI",
    program="copilot",
    tested="1.0.102",
    traces=places.traces,
    abilities=Abilities(replace_output=True, rewrite_by_default=False),
    dialect=hooks.DIALECT,
    output_cap=_CAP,
    reply_cap=_CAP,
    preview=hooks.PREVIEW,
)
