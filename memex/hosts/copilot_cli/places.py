"""Where Copilot CLI keeps things."""

import os
import sys
from pathlib import Path

from memex import paths

MANAGED = Path(
    "/Library/Application Support/GitHubCopilot" if sys.platform == "darwin" else "/etc/github-copilot",
    "managed-settings.json",
)


def config_dir(root: Path | None = None) -> Path:
    if root:
        return root / ".github"
    return Path(os.environ.get("COPILOT_HOME") or paths.home() / ".copilot").expanduser().absolute()


def traces() -> list[Path]:
    """VS Code uses the folder too, so only these entries show that Copilot CLI has run."""
    return [config_dir() / name for name in ("config.json", "logs", "session-state")]


def settings_files(root: Path) -> list[Path]:
    """Weakest first. Older versions kept the user's settings in config.json."""
    user, project = config_dir(), root / ".github/copilot"
    return [user / "config.json", user / "settings.json", project / "settings.json", project / "settings.local.json"]


def transcript(session: str) -> Path:
    return config_dir() / "session-state" / Path(session).name / "events.jsonl"
