"""Where memex keeps things."""

import os
from pathlib import Path


def _xdg(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative path.
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default


def config_home() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def config_dir() -> Path:
    return config_home() / "memex"


def data_dir() -> Path:
    if chosen := os.environ.get("MEMEX_HOME"):
        return Path(chosen).expanduser().absolute()
    return _xdg("XDG_DATA_HOME", ".local/share") / "memex"


def private_dir(*parts: str) -> Path:
    """The named folder inside the data folder, made if need be, with every level owner-only."""
    folder = data_dir()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(folder.stat().st_mode & 0o700)
    for part in parts:
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
