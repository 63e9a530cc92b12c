"""The agent programs that memex works inside. Nothing outside this package knows one from another."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from memex.abilities import Abilities
from memex.errors import BadInput
from memex.hosts.host import Host

if TYPE_CHECKING:
    from memex.permissions import Permissions

DEFAULT = "claude-code"
IN_VS_CODE = os.environ.get("AI_AGENT") == "github_copilot_vscode_agent"
"""Whether this process was started by the Copilot runtime inside VS Code."""
_COPILOT_CAP = 8_000 if IN_VS_CODE else 20_480
_REPLACES = Abilities(replace_output=True, rewrite_by_default=False)
_HINTS = Abilities(rewrite_by_default=False)
_TABLE = (
    # The id, the name, the program, what hooks can do, and the bytes of output that the model is shown whole.
    Host(
        "claude-code",
        "Claude Code",
        "claude",
        Abilities(replace_output=True, fresh_shell=True),
        30_000,
        mcp_cap=50_000,
        preview=2_048,
        failure_cap=10_000,
        tested="2.1.358",
    ),
    Host("codex", "Codex", "codex", Abilities(fresh_shell=True, plain_lists=True), 40_000, tested="0.177.4"),
    Host("cursor", "Cursor", "cursor", _HINTS, 20_000),
    Host("gemini-cli", "Gemini CLI", "gemini", replace(_REPLACES, fresh_shell=True), 40_000, tested="0.72.0"),
    Host("vscode-copilot", "VS Code Copilot", "code", _HINTS, 20_000, mcp_cap=8_000, runtime="copilot-cli"),
    Host("copilot-cli", "Copilot CLI", "copilot", _REPLACES, _COPILOT_CAP, preview=900, tested="1.0.102"),
    Host("opencode", "OpenCode", "opencode", replace(_REPLACES, fresh_shell=True), 51_200, tested="1.19.5"),
    # OpenClaw's cap grows with the model's context window. This is the lowest.
    Host(
        "openclaw",
        "OpenClaw",
        "openclaw",
        replace(_REPLACES, change_input=False),
        16_000,
        tested="2026.9.6",
        has_project_settings=False,
    ),
)
IDS = tuple(host.id for host in _TABLE)


def get(platform: str) -> Host:
    if platform not in IDS:
        raise BadInput(f"{platform!r} is not a platform that memex knows. Choose from {', '.join(IDS)}.")
    return _TABLE[IDS.index(platform)]


def serving(platform: str | None) -> str | None:
    """The platform of a server that was started as `platform`. VS Code hands its entry on to the Copilot runtime."""
    return get(platform).runtime or platform if platform and "COPILOT_AGENT_SESSION_ID" in os.environ else platform


def found() -> list[Host]:
    """The hosts on this machine, most recently used first."""
    seen = [(used, host) for host in _TABLE if (used := host.last_used()) is not None]
    return [host for _, host in sorted(seen, key=lambda pair: -pair[0])]


def permissions(platform: str | None, root: Path, cwd: Path, mode: str = "") -> "Permissions":
    """The user's rules for one host; without a platform, for all of them, since a project can hold any host's."""
    from memex.permissions import merge

    asked = [get(platform)] if platform else _TABLE
    return merge(*(part for host in asked for part in host.permissions(root, cwd, mode)), cwd=cwd)
