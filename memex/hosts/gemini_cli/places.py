"""Where Gemini CLI keeps things."""

import os
import sys
from pathlib import Path

from memex import paths

SYSTEM = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")


def config_dir(root: Path | None = None) -> Path:
    return (root or Path(os.environ.get("GEMINI_CLI_HOME") or paths.home()).absolute()) / ".gemini"


def traces() -> list[Path]:
    """Google's editors use the folder too, so only these entries show that Gemini CLI has run."""
    folder = config_dir()
    return [folder / "settings.json", folder / "projects.json", *folder.glob("tmp/*/chats")]


def settings_files(root: Path, cwd: Path) -> list[Path]:
    """Weakest first. The workspace is the folder that Gemini CLI was started in."""
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM / "settings.json")
    defaults = Path(os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    return list(dict.fromkeys([defaults, *(config_dir(each) / "settings.json" for each in (None, root, cwd)), system]))
