"""The agent programs that memex works inside. Nothing outside this package knows one from another."""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from memex.errors import BadInput
from memex.hosts.host import Host

if TYPE_CHECKING:
    from memex.permissions import Permissions

DEFAULT = "claude-code"
# A hook loads only its own host, from the module named after the id.
IDS = ("claude-code", "codex", "cursor", "gemini-cli", "vscode-copilot", "copilot-cli", "opencode", "openclaw")


def get(platform: str) -> Host:
    if platform not in IDS:
        raise BadInput(f"{platform!r} is not a platform that memex knows. Choose from {', '.join(IDS)}.")
    host: Host = importlib.import_module(f"memex.hosts.{platform.replace('-', '_')}").HOST
    return host


def serving(platform: str | None) -> str | None:
    """The platform of a server that was started as `platform`. VS Code hands its entry on to the Copilot runtime."""
    return get(platform).runtime or platform if platform and "COPILOT_AGENT_SESSION_ID" in os.environ else platform


def found() -> list[Host]:
    """The hosts on this machine, most recently used first."""
    seen = [(used, host) for host in map(get, IDS) if (used := host.last_used()) is not None]
    return [host for _, host in sorted(seen, key=lambda pair: -pair[0])]


def permissions(platform: str | None, root: Path, cwd: Path, mode: str = "") -> "Permissions":
    """The user's rules for one host; without a platform, for all of them, since a project can hold any host's."""
    from memex.permissions import merge

    return merge(*(get(each).permissions(root, cwd, mode) for each in ([platform] if platform else IDS)))
