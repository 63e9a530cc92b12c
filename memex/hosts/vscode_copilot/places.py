"""Where VS Code keeps things."""

import sys
from pathlib import Path

from memex import paths


def user_folders() -> list[Path]:
    """The user's settings folder in each edition that is here, or else where the stable one will have it."""
    base = paths.home() / "Library/Application Support" if sys.platform == "darwin" else paths.config_home()
    editions = [base / "Code/User", base / "Code - Insiders/User", paths.home() / ".vscode-server/data/User"]
    return [folder for folder in editions if folder.is_dir()] or editions[:1]


def settings_files(root: Path) -> list[Path]:
    """Weakest first."""
    return [*(folder / "settings.json" for folder in user_folders()), root / ".vscode/settings.json"]


def traces() -> list[Path]:
    names = ("", "globalStorage/state.vscdb", "workspaceStorage")
    return [folder / name for folder in user_folders() for name in names]
