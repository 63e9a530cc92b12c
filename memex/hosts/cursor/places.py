"""Where Cursor keeps things."""

import os
from pathlib import Path

from memex import paths


def folder(root: Path | None) -> Path:
    return (root or paths.home()) / ".cursor"


def cli_settings() -> list[Path]:
    """Each place where the user's settings for Cursor's CLI may be."""
    folders = [folder(None), paths.config_home() / "cursor", Path(os.environ.get("CURSOR_CONFIG_DIR") or folder(None))]
    return [each / "cli-config.json" for each in folders]


def traces() -> list[Path]:
    editors = (paths.config_home(), paths.home() / "Library/Application Support")
    return [folder(None), *cli_settings(), *(each / "Cursor/User/globalStorage/state.vscdb" for each in editors)]
