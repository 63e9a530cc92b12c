"""Where Claude Code keeps things."""

import os
from pathlib import Path

from memex import paths


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or paths.home() / ".claude").expanduser().absolute()


def state_file() -> Path:
    """Holds the MCP servers, the user's and each project's."""
    return (config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else paths.home()) / ".claude.json"


def settings_file(root: Path | None) -> Path:
    """The file that install edits: for a project, the one that is not committed."""
    return root / ".claude/settings.local.json" if root else config_dir() / "settings.json"


def settings_files(root: Path) -> list[Path]:
    """The user's own settings that hold in a project, weakest first."""
    return [settings_file(None), root / ".claude/settings.json", settings_file(root)]


def traces() -> list[Path]:
    return [config_dir(), config_dir() / "history.jsonl", state_file(), *config_dir().glob("projects/*")]
