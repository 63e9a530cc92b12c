"""Where memex keeps things."""

import os
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

# A call asks for the same few folders dozens of times, and making a `Path` takes longer than looking at the disk.
_path = lru_cache(maxsize=64)(Path)


def home() -> Path:
    return _expanded("~")


def _expanded(text: str) -> Path:
    # `os.path` leaves a `~` that it cannot expand, which would name a folder in the project. `Path` raises.
    return _path(os.path.expanduser(text)).expanduser()


def _xdg(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative path.
    value = os.environ.get(variable, "")
    return _path(value) if os.path.isabs(value) else _path(home(), default)


def config_home() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def config_dir() -> Path:
    return config_home() / "memex"


def data_dir() -> Path:
    if chosen := os.environ.get("MEMEX_HOME"):
        return _expanded(chosen).absolute()
    return _xdg("XDG_DATA_HOME", ".local/share") / "memex"


def private_dir(*parts: str) -> Path:
    """The named folder inside the data folder, made if need be, with every level owner-only."""
    top = data_dir()
    if not os.path.isdir(folder := _path(top, *parts)):
        for level in accumulate(parts, Path.joinpath, initial=top):
            level.mkdir(mode=0o700, parents=level == top, exist_ok=True)
    if (mode := top.stat().st_mode) & 0o077:
        top.chmod(mode & 0o700)
    return folder
